// What each operation does to one row. The CPU loop and the GPU kernel both call this code.
#pragma once

#include <cstdint>

#include "call.h"
#include "similarity.h"

namespace lie {

// Reads and writes the rows of one tensor. An element is [translation] x y z w [scale] and a
// tangent is [tau] phi [sigma], with the bracketed parts only in the groups that have them.
template <typename T>
class Rows {
 public:
  Rows(const at::Tensor& tensor, Group group)
      : data_(tensor.defined() ? tensor.data_ptr<T>() : nullptr),
        width_(tensor.defined() ? tensor.size(1) : 0),
        rotation_(group == Group::SO3 ? 0 : 3),
        scales_(group == Group::Sim3) {}

  EIGEN_DEVICE_FUNC Vector<T> point(std::int64_t i) const { return read(row(i)); }

  EIGEN_DEVICE_FUNC Tangent<T> tangent(std::int64_t i) const {
    const T* phi = row(i) + rotation_;
    return {linear_part(i), read(phi), scales_ ? phi[3] : 0};
  }

  EIGEN_DEVICE_FUNC Element<T> element(std::int64_t i) const {
    const T* q = row(i) + rotation_;
    // Normalising on the way in keeps rounding from building up along a chain of products.
    const T k = 1 / std::sqrt(read(q).squaredNorm() + q[3] * q[3]);
    return {linear_part(i), Eigen::Quaternion<T>(k * q[3], k * q[0], k * q[1], k * q[2]),
            scales_ ? q[4] : 1};
  }

  EIGEN_DEVICE_FUNC void set(std::int64_t i, const Vector<T>& p) const { write(row(i), p); }

  // A gradient at an element is a tangent too, and leaves the last entry of its row alone.
  EIGEN_DEVICE_FUNC void set(std::int64_t i, const Tangent<T>& a) const {
    if (rotation_ > 0) write(row(i), a.tau);
    write(row(i) + rotation_, a.phi);
    if (scales_) row(i)[rotation_ + 3] = a.sigma;
  }

  EIGEN_DEVICE_FUNC void set(std::int64_t i, const Element<T>& x) const {
    if (rotation_ > 0) write(row(i), x.translation);
    write(row(i) + rotation_, x.rotation.vec());
    row(i)[rotation_ + 3] = x.rotation.w();
    if (scales_) row(i)[rotation_ + 4] = x.scale;
  }

 private:
  EIGEN_DEVICE_FUNC T* row(std::int64_t i) const { return data_ + i * width_; }
  EIGEN_DEVICE_FUNC Vector<T> linear_part(std::int64_t i) const {
    return rotation_ > 0 ? read(row(i)) : Vector<T>(0, 0, 0);
  }
  EIGEN_DEVICE_FUNC static Vector<T> read(const T* from) { return {from[0], from[1], from[2]}; }
  EIGEN_DEVICE_FUNC static void write(T* to, const Vector<T>& v) {
    for (int k = 0; k < 3; ++k) to[k] = v[k];
  }

  T* data_;
  std::int64_t width_;
  int rotation_;  // The column at which the rotation begins.
  bool scales_;
};

// A Call with its tensors' type known, which can be passed to a kernel.
template <typename T>
struct Batch {
  Op op;
  Rows<T> x, y, result, grad_x, grad_y;

  explicit Batch(const Call& call)
      : op(call.op),
        x(call.x, call.group),
        y(call.y, call.group),
        result(call.result, call.group),
        grad_x(call.grad_x, call.group),
        grad_y(call.grad_y, call.group) {}

  EIGEN_DEVICE_FUNC void forward(std::int64_t i) const {
    switch (op) {
      case Op::Exp:
        return result.set(i, exp(x.tangent(i)));
      case Op::Log:
        return result.set(i, log(x.element(i)));
      case Op::Inverse:
        return result.set(i, inverse(x.element(i)));
      case Op::Product:
        return result.set(i, product(x.element(i), y.element(i)));
      case Op::Adjoint:
        return result.set(i, adjoint(x.element(i), y.tangent(i)));
      case Op::Act:
        return result.set(i, act(x.element(i), y.point(i)));
    }
  }

  EIGEN_DEVICE_FUNC void backward(std::int64_t i) const {
    switch (op) {
      case Op::Exp:  // exp(a + d) = exp(J(a) d) exp(a)
        return grad_x.set(i, jacobian_transposed(x.tangent(i), result.tangent(i)));
      case Op::Log:
        return grad_x.set(i, solve_jacobian_transposed(log(x.element(i)), result.tangent(i)));
      case Op::Inverse:  // (exp(e) X)^-1 = exp(-Ad(X^-1) e) X^-1
        return grad_x.set(i, adjoint_transposed(inverse(x.element(i)), result.tangent(i)) * T(-1));
      case Op::Product:  // X exp(e) Y = exp(Ad(X) e) X Y
        grad_x.set(i, result.tangent(i));
        return grad_y.set(i, adjoint_transposed(x.element(i), result.tangent(i)));
      case Op::Adjoint: {  // With b = Ad(X) a, Ad(exp(e) X) a = b - [b, e]
        const Element<T> element = x.element(i);
        const Tangent<T> g = result.tangent(i);
        grad_x.set(i, bracket_transposed(adjoint(element, y.tangent(i)), g) * T(-1));
        return grad_y.set(i, adjoint_transposed(element, g));
      }
      case Op::Act: {  // With q = X p, exp(e) q = q + tau + phi x q + sigma q
        const Element<T> element = x.element(i);
        const Vector<T> g = result.point(i), q = act(element, y.point(i));
        grad_x.set(i, Tangent<T>{g, q.cross(g), q.dot(g)});
        return grad_y.set(i, Vector<T>(element.rotation.conjugate() * g * element.scale));
      }
    }
  }
};

}  // namespace lie
