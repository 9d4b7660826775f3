#error not listed
