int blocks_for(int threads);
void add_one(int* on_device, int count);
