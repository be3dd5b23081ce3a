// Writes LLVM's textual IR for operations on a few vector registers at once.
#pragma once

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace lockstep::backend {

/// The name of an IR value in each of the registers that are processed together, of which there are at most four.
using VectorValue = std::array<std::string, 4>;

class VectorIr {
 public:
  /// `width` doubles in each of `register_count` registers. With `allows_contraction`, a multiplication and an addition
  /// may be rounded once.
  VectorIr(int width, int register_count, bool allows_contraction);

  int get_width() const { return width_; }
  int get_register_count() const { return register_count_; }
  const std::string& get_text() const { return text_; }
  /// The intrinsics that the text may call.
  static std::string get_declarations(int width);

  template <class... Arguments>
  void emit_line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += fmt::format(format, std::forward<Arguments>(arguments)...);
    text_ += '\n';
  }
  std::string make_name() { return fmt::format("%v{}", name_count_++); }
  VectorValue make_names();
  /// Writes a scalar instruction and returns its result.
  template <class... Arguments>
  std::string emit_scalar(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    std::string result = make_name();
    text_ += result + " = ";
    emit_line(format, std::forward<Arguments>(arguments)...);
    return result;
  }
  /// Writes an instruction for each register. In `pattern`, {a}, {b} and {c} are the operands; {d}, {i} and {m} the
  /// vector types of doubles, integers and masks; and {v} the suffix of an intrinsic on doubles.
  VectorValue emit_vector(std::string_view pattern, const VectorValue& a, const VectorValue& b = {},
                          const VectorValue& c = {});

  /// Starts the basic block `label`, which `get_block` then returns.
  void start_block(const std::string& label);
  const std::string& get_block() const { return block_; }
  const std::string& get_double_type() const { return double_type_; }

  VectorValue make_constant(double value) const;
  /// A constant with `element(i)` in lane i of each register.
  VectorValue make_constant_vector(const std::function<double(int)>& element) const;
  VectorValue make_integer(std::uint64_t value) const;
  VectorValue emit_broadcast(const std::string& scalar_double);
  /// `pointer` is an i8* to the first register's lanes.
  VectorValue emit_load(const std::string& pointer);
  void emit_store(const std::string& pointer, const VectorValue& x);

  /// `operation` is fadd, fsub, fmul or fdiv.
  VectorValue emit_arithmetic(std::string_view operation, const VectorValue& a, const VectorValue& b);
  VectorValue emit_multiply_add(const VectorValue& a, const VectorValue& b, const VectorValue& c);
  VectorValue emit_compare(std::string_view predicate, const VectorValue& a, const VectorValue& b);
  VectorValue emit_select(const VectorValue& mask, const VectorValue& a, const VectorValue& b);
  VectorValue emit_min(const VectorValue& a, const VectorValue& b) {
    return emit_select(emit_compare("olt", a, b), a, b);
  }
  VectorValue emit_max(const VectorValue& a, const VectorValue& b) {
    return emit_select(emit_compare("ogt", a, b), a, b);
  }

 private:
  VectorValue make_literal(const std::function<std::string(int)>& element) const;
  VectorValue emit_pointers(const std::string& pointer);

  int width_;
  int register_count_;
  bool allows_contraction_;
  std::string double_type_;
  std::string integer_type_;
  std::string mask_type_;
  std::string intrinsic_suffix_;
  std::string text_;
  std::string block_;
  std::size_t name_count_ = 0;
};

}  // namespace lockstep::backend
