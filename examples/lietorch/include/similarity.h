// The group Sim3 and its algebra, for CPU and GPU. SE3 and SO3 are its subgroups with scale 1 and
// with no translation either, so the same formulas serve all three.
//
// An element X is perturbed from the left, to exp(e) X, and "the gradient at X" is that by e.
#pragma once

#include <Eigen/Core>
#include <Eigen/Geometry>
#include <Eigen/LU>
#include <cmath>

namespace lie {

template <typename T>
using Vector = Eigen::Matrix<T, 3, 1>;
template <typename T>
using Matrix = Eigen::Matrix<T, 3, 3>;

// The map p -> scale * rotation * p + translation.
template <typename T>
struct Element {
  Vector<T> translation;
  Eigen::Quaternion<T> rotation;
  T scale;
};

// The velocity field p -> tau + phi x p + sigma p. Gradients use the same coordinates.
template <typename T>
struct Tangent {
  Vector<T> tau, phi;
  T sigma;

  EIGEN_DEVICE_FUNC Tangent operator+(const Tangent& b) const {
    return {tau + b.tau, phi + b.phi, sigma + b.sigma};
  }
  EIGEN_DEVICE_FUNC Tangent operator*(T k) const { return {tau * k, phi * k, sigma * k}; }
};

template <typename T>
EIGEN_DEVICE_FUNC Vector<T> act(const Element<T>& x, const Vector<T>& p) {
  return x.rotation * p * x.scale + x.translation;
}

template <typename T>
EIGEN_DEVICE_FUNC Element<T> product(const Element<T>& x, const Element<T>& y) {
  return {act(x, y.translation), x.rotation * y.rotation, x.scale * y.scale};
}

template <typename T>
EIGEN_DEVICE_FUNC Element<T> inverse(const Element<T>& x) {
  const Eigen::Quaternion<T> back = x.rotation.conjugate();
  return {back * x.translation / -x.scale, back, 1 / x.scale};
}

// Ad(x) a, for which x exp(a) = exp(Ad(x) a) x.
template <typename T>
EIGEN_DEVICE_FUNC Tangent<T> adjoint(const Element<T>& x, const Tangent<T>& a) {
  const Vector<T> phi = x.rotation * a.phi;
  return {x.rotation * a.tau * x.scale + x.translation.cross(phi) - x.translation * a.sigma, phi,
          a.sigma};
}

// The transpose of Ad(x), times g.
template <typename T>
EIGEN_DEVICE_FUNC Tangent<T> adjoint_transposed(const Element<T>& x, const Tangent<T>& g) {
  const Eigen::Quaternion<T> back = x.rotation.conjugate();
  const Vector<T> torque = g.phi + g.tau.cross(x.translation);
  return {back * g.tau * x.scale, back * torque, g.sigma - x.translation.dot(g.tau)};
}

// The transpose of ad(a), the map b -> [a, b], times g.
template <typename T>
EIGEN_DEVICE_FUNC Tangent<T> bracket_transposed(const Tangent<T>& a, const Tangent<T>& g) {
  return {g.tau.cross(a.phi) + g.tau * a.sigma, g.tau.cross(a.tau) + g.phi.cross(a.phi),
          -a.tau.dot(g.tau)};
}

// Both exp and its Jacobian need f(A) = (e^A - I) / A, the sum of A^n / (n + 1)!. Its closed forms
// cancel badly near zero angle and zero log scale, so A is halved until the series converges fast,
// and f(2A) = f(A) (I + e^A) / 2 undoes the halving.
constexpr int kTerms = 12;
constexpr int kMaxHalvings = 64;  // Ends the loop for infinite input.

template <typename T>
EIGEN_DEVICE_FUNC int halvings(const Vector<T>& phi, T sigma) {
  int count = 0;
  for (T size = phi.norm() + std::abs(sigma); size > T(0.25) && count < kMaxHalvings; size /= 2) {
    ++count;
  }
  return count;
}

// f(A) for A p = phi x p + sigma p: the matrix that takes tau to the translation of exp.
template <typename T>
EIGEN_DEVICE_FUNC Matrix<T> flow(const Vector<T>& phi, T sigma) {
  const int count = halvings(phi, sigma);
  const Matrix<T> identity = Matrix<T>::Identity();
  Matrix<T> a = identity * sigma;
  a(1, 2) = -(a(2, 1) = phi.x());
  a(2, 0) = -(a(0, 2) = phi.y());
  a(0, 1) = -(a(1, 0) = phi.z());
  a *= std::ldexp(T(1), -count);

  Matrix<T> f = identity;
  for (int n = kTerms; n > 1; --n) f = identity + Matrix<T>(a.lazyProduct(f)) / T(n);
  for (int i = 0; i < count; ++i, a *= T(2)) {
    const Matrix<T> mean = identity + Matrix<T>(a.lazyProduct(f)) / T(2);
    f = Matrix<T>(f.lazyProduct(mean));
  }
  return f;
}

template <typename T>
EIGEN_DEVICE_FUNC Element<T> exp(const Tangent<T>& a) {
  const T angle = a.phi.norm();
  const Vector<T> axis = a.phi * (angle > 0 ? std::sin(angle / 2) / angle : T(0.5));
  return {flow(a.phi, a.sigma).lazyProduct(a.tau),
          Eigen::Quaternion<T>(std::cos(angle / 2), axis.x(), axis.y(), axis.z()),
          std::exp(a.sigma)};
}

// The logarithm whose angle is at most pi.
template <typename T>
EIGEN_DEVICE_FUNC Tangent<T> log(const Element<T>& x) {
  const Vector<T> axis = x.rotation.vec();
  const T sine = axis.norm(), cosine = x.rotation.w();
  const T ratio = sine > 0 ? std::atan2(sine, std::abs(cosine)) / sine : T(1);
  const Vector<T> phi = axis * (cosine < 0 ? -2 * ratio : 2 * ratio);
  const T sigma = std::log(x.scale);
  const Matrix<T> unflow = flow(phi, sigma).inverse();
  return {unflow.lazyProduct(x.translation), phi, sigma};
}

// The transpose of the left Jacobian J(a) = f(ad(a)), times g. Here e^ad(a) is Ad(exp(a)).
template <typename T>
EIGEN_DEVICE_FUNC Tangent<T> jacobian_transposed(Tangent<T> a, Tangent<T> g) {
  for (int count = halvings(a.phi, a.sigma); count > 0; --count) {
    a = a * T(0.5);
    g = (g + adjoint_transposed(exp(a), g)) * T(0.5);
  }
  Tangent<T> sum = g;
  for (int n = kTerms; n > 1; --n) sum = g + bracket_transposed(a, sum) * (T(1) / n);
  return sum;
}

// Solves jacobian_transposed(a, x) = g for x. J(a) is block triangular, with flow(phi, sigma),
// flow(phi, 0) and 1 on its diagonal; negating phi transposes a flow.
template <typename T>
EIGEN_DEVICE_FUNC Tangent<T> solve_jacobian_transposed(const Tangent<T>& a, const Tangent<T>& g) {
  const Matrix<T> first = flow<T>(-a.phi, a.sigma).inverse();
  const Matrix<T> second = flow<T>(-a.phi, 0).inverse();
  const Tangent<T> head{first.lazyProduct(g.tau), Vector<T>::Zero(), 0};
  const Tangent<T> rest = g + jacobian_transposed(a, head) * T(-1);
  return {head.tau, second.lazyProduct(rest.phi), rest.sigma};
}

}  // namespace lie
