// One use of a distribution: the entry points, and the operands, checks and variates that a family's definition uses.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "math/context.hpp"
#include "math/domain_check.hpp"
#include "math/family.hpp"

namespace lockstep::math {

/// Each checks its operands as DomainCheck describes. A univariate family takes scalars.
Real log_density(Context& context, const Operand& x, const Distribution& distribution);
Real log_tail(Context& context, Real x, const Distribution& distribution, bool is_upper_tail);
std::vector<Real> draw_variate(Context& context, const Distribution& distribution);
/// NaN where the family has no closed form for it.
Real compute_mean(Context& context, const Distribution& distribution);

/// "poisson(0.5)", for messages about known values.
std::string describe(const Distribution& distribution);

class FamilyCall : public DomainCheck {
 public:
  FamilyCall(Context& context, const Operand& variate, const Distribution& distribution, bool is_upper = false)
      : DomainCheck(context, distribution.family->name),
        x(variate.scalar()),
        is_upper_tail(is_upper),
        variate_(variate),
        distribution_(distribution) {}

  /// The variate of a univariate family.
  const Real x;
  /// Whether the requested tail is P(X > x).
  const bool is_upper_tail;

  const Operand& get_variate() const { return variate_; }
  const Operand& get_argument(std::size_t index) const { return distribution_.arguments[index]; }
  Real operator[](std::size_t index) const { return get_argument(index).scalar(); }
  template <std::size_t kCount>
  std::array<Real, kCount> get_arguments() const {
    std::array<Real, kCount> scalars;
    for (std::size_t i = 0; i < kCount; ++i) scalars[i] = (*this)[i];
    return scalars;
  }

  // Checks beyond those of the family's OperandSpecs.

  void require_operand(const OperandSpec& spec, Real value);
  /// A check on a continuous variate that Stan makes although the density or the tail is defined where it fails. A
  /// datum that fails it unconditionally is accepted: Stan has no posterior then, and a mixture component can be 0.
  void require_variate(Real condition, const char* rule);
  void require_simplex(const char* operand_name, std::span<const Real> vector);
  /// Throws Error.
  void require_size(const char* operand_name, std::size_t size, std::size_t expected_size) const;
  /// The Cholesky factor of a matrix, which must be n x n, symmetric and positive definite.
  std::vector<Real> compute_cholesky_factor(const char* operand_name, const Operand& matrix, std::size_t n);
  /// The elements of a matrix that must be an n x n Cholesky factor.
  std::vector<Real> get_cholesky_factor(const char* operand_name, const Operand& matrix, std::size_t n);
  /// The value of `n` as the bound of a loop at trace time.
  std::size_t get_loop_count(Real n, const char* operand_name);

  /// Outside the support the density is 0 and a tail is 0 or 1, whatever the definition returns.
  void mark_below_support(Real condition) { is_below_ = combine_conditions(is_below_, condition); }
  void mark_above_support(Real condition) { is_above_ = combine_conditions(is_above_, condition); }
  /// Both, for the closed interval from `lower` to `upper`.
  void restrict_support(Real lower, Real upper);
  Real is_below_support() const { return is_below_; }
  Real is_above_support() const { return is_above_; }

  /// Whether `shape` is at most kMaxModerateShape for all parameter values.
  bool is_moderate(Real shape) const;
  /// See expansion_points.hpp. It is `variate` itself unless that is known and an argument is not.
  std::span<const Real> find_expansion_point(std::span<const Real> variate) const;

  // The requested tail from other forms.

  /// For a symmetric distribution: the point whose lower tail equals the requested tail at `z`.
  Real mirror(Real z) const { return is_upper_tail ? -z : z; }
  Real convert_lower_tail(Real log_cdf) const { return is_upper_tail ? log1m_exp(log_cdf) : log_cdf; }
  Real convert_upper_tail(Real log_ccdf) const { return is_upper_tail ? log_ccdf : log1m_exp(log_ccdf); }

  // Independent random variates, at scale 1.

  Real draw_uniform() { return get_context().draw_uniform(); }
  Real draw_exponential() { return -log(draw_uniform()); }
  Real draw_normal();
  Real draw_gamma(Real shape);
  /// The logarithm of a gamma variate, which does not underflow at small shapes.
  Real draw_log_gamma(Real shape);
  Real draw_beta(Real a, Real b);
  std::vector<Real> draw_dirichlet(std::span<const Real> shapes);
  Real draw_poisson(Real rate);
  Real draw_binomial(Real trial_count, Real probability);
  Real draw_von_mises(Real kappa);
  /// Categories count from 1.
  Real draw_category(std::span<const Real> probabilities);

  // The checks that all families share.

  void check_arguments();
  void check_density_variate();
  void check_tail_variate();

 private:
  static Real combine_conditions(Real a, Real b) { return is_known_false(a) ? b : a || b; }
  const Family& get_family() const { return *distribution_.family; }
  void check_form(const OperandSpec& spec, const Operand& operand) const;
  void check_square(const char* operand_name, const Operand& matrix, std::size_t n) const;
  void check_scalar_variate(Domain domain);
  bool is_unconditional_datum() const { return x.is_known() && x.is_from_data() && get_context().is_unconditional(); }

  const Operand& variate_;
  const Distribution& distribution_;
  Real is_below_ = 0;
  Real is_above_ = 0;
};

/// The families of each file.
std::vector<Family> make_unbounded_families();
std::vector<Family> make_positive_families();
std::vector<Family> make_bounded_families();
std::vector<Family> make_count_families();
std::vector<Family> make_category_families();
std::vector<Family> make_multivariate_families();

constexpr OperandSpec make_finite_spec(const char* name, Form form = Form::kReal) {
  return {name, Domain::kFinite, form};
}
constexpr OperandSpec make_positive_spec(const char* name) { return {name, Domain::kPositive}; }
constexpr OperandSpec make_count_spec(const char* name) { return {name, Domain::kNonNegative, Form::kInteger}; }

/// A uniform variate on (0, 1), hashed from the bits of `seed` and `counter`.
Real hash_to_uniform(Real seed, Real counter);

}  // namespace lockstep::math
