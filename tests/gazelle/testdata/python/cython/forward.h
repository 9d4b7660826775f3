int forward();
