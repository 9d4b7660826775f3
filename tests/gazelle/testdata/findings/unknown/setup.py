import subprocess

from setuptools import Extension, setup

flags = []
if subprocess.call(["probe"]):
    flags.append("-DPROBED")
if subprocess.call(["harmless"]):
    print("nothing changes")
generated = subprocess.check_output(["list-sources"]).split()
setup(ext_modules=[Extension("m", ["m.cpp", "absent.cpp"] + generated, ["glm"], extra_compile_args=flags)])
