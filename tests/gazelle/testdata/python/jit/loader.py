import os

from torch.utils.cpp_extension import load

here = os.path.dirname(__file__)
fused = load(name="fused", sources=[os.path.join(here, "fused.cpp")], extra_cflags=["-DFUSED"])
