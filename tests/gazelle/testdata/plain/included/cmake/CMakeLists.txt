project(included CUDA)
add_library(scale scale.cu half.cu)
add_executable(solver solver.cu steps.cu)
target_link_libraries(solver scale)
