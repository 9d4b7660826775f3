import os

import blur_cuda
