void ping();
