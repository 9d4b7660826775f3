int added;
