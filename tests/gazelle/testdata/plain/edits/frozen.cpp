int frozen;
