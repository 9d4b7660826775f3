int unclaimed;
