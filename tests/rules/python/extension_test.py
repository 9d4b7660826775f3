import ctypes
import unittest

from outer.inner import _native


class ExtensionTest(unittest.TestCase):
    def test_file_name(self):
        self.assertTrue(_native.__file__.endswith("/tree/outer/inner/_native.abi3.so"))

    def test_an_object_that_only_registers_itself_is_kept(self):
        self.assertEqual(ctypes.CDLL(_native.__file__).asked_for(), 1)

    def test_other_symbols_are_hidden(self):
        library = ctypes.CDLL(_native.__file__)
        self.assertFalse(hasattr(library, "not_asked_for"))
        self.assertFalse(hasattr(library, "cudaMalloc"))


if __name__ == "__main__":
    unittest.main()
