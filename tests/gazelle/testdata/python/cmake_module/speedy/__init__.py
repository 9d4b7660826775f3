from speedy import _core
