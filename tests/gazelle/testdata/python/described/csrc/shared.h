int shared();
