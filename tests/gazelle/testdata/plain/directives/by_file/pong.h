void pong();
