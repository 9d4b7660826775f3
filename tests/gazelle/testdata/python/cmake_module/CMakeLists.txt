project(speedy)
find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(core NB_STATIC core.cpp)
set_target_properties(core PROPERTIES OUTPUT_NAME _core)
