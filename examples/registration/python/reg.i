%module reg

%{
#include <algorithm>
#include <stdexcept>

#include "examples/registration/align/align.h"
#include "examples/registration/resample/resample.h"
%}

%include <exception.i>
%include <pybuffer.i>
%include <std_array.i>

%exception {
  try {
    $action
  } catch (const std::invalid_argument& error) {
    SWIG_exception(SWIG_ValueError, error.what());
  } catch (const std::exception& error) {
    SWIG_exception(SWIG_RuntimeError, error.what());
  }
}

%template() std::array<int, 3>;
%template() std::array<double, 12>;

// Voxels cross as buffers, so the module needs no NumPy headers.
%pybuffer_binary(const float* voxels, std::size_t size);
%pybuffer_mutable_binary(float* destination, std::size_t size);
%ignore reg::Volume::voxels;
%extend reg::Volume {
  void copy_to(float* destination, std::size_t size) const {
    if (size != $self->voxels().size()) throw std::invalid_argument("the buffer has another size");
    std::copy($self->voxels().begin(), $self->voxels().end(), destination);
  }
}

%include "examples/registration/volume/volume.h"
%include "examples/registration/resample/resample.h"
%include "examples/registration/align/align.h"
