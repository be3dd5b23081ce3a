// The text uses typed pointers, which every LLVM from 14 on parses.
#include "backend/vector_ir.hpp"

#include <bit>

namespace lockstep::backend {

VectorIr::VectorIr(int width, int register_count, bool allows_contraction)
    : width_(width),
      register_count_(register_count),
      allows_contraction_(allows_contraction),
      double_type_(fmt::format("<{} x double>", width)),
      integer_type_(fmt::format("<{} x i64>", width)),
      mask_type_(fmt::format("<{} x i1>", width)),
      intrinsic_suffix_(fmt::format("v{}f64", width)) {}

std::string VectorIr::get_declarations(int width) {
  return fmt::format(R"(declare {0} @llvm.fabs.v{1}f64({0})
declare {0} @llvm.sqrt.v{1}f64({0})
declare {0} @llvm.floor.v{1}f64({0})
declare {0} @llvm.fmuladd.v{1}f64({0}, {0}, {0})
declare {2} @llvm.x86.avx512.vpermi2var.pd.512({2}, <8 x i64>, {2})
declare {2} @llvm.x86.avx512.mask.scalef.pd.512({2}, {2}, {2}, i8, i32)
declare {2} @llvm.x86.avx512.mask.getexp.pd.512({2}, {2}, i8, i32)
declare {2} @llvm.x86.avx512.mask.getmant.pd.512({2}, i32, {2}, i8, i32)
)",
                     fmt::format("<{} x double>", width), width, "<8 x double>");
}

VectorValue VectorIr::make_names() {
  VectorValue result;
  for (int r = 0; r < register_count_; ++r) result[r] = make_name();
  return result;
}

VectorValue VectorIr::emit_vector(std::string_view pattern, const VectorValue& a, const VectorValue& b,
                                  const VectorValue& c) {
  VectorValue result;
  for (int r = 0; r < register_count_; ++r) {
    result[r] =
        emit_scalar("{}", fmt::format(fmt::runtime(pattern), fmt::arg("a", a[r]), fmt::arg("b", b[r]),
                                      fmt::arg("c", c[r]), fmt::arg("d", double_type_), fmt::arg("i", integer_type_),
                                      fmt::arg("m", mask_type_), fmt::arg("v", intrinsic_suffix_)));
  }
  return result;
}

void VectorIr::start_block(const std::string& label) {
  block_ = label;
  emit_line("{}:", std::string_view(label).substr(1));
}

VectorValue VectorIr::make_literal(const std::function<std::string(int)>& element) const {
  std::string text = "<";
  for (int lane = 0; lane < width_; ++lane) text.append(element(lane)).append(lane + 1 < width_ ? "," : ">");
  VectorValue result;
  result.fill(text);
  return result;
}

VectorValue VectorIr::make_constant_vector(const std::function<double(int)>& element) const {
  return make_literal([&](int i) { return fmt::format("double 0x{:016X}", std::bit_cast<std::uint64_t>(element(i))); });
}

VectorValue VectorIr::make_constant(double value) const {
  return make_constant_vector([=](int) { return value; });
}

VectorValue VectorIr::make_integer(std::uint64_t value) const {
  return make_literal([=](int) { return fmt::format("i64 {}", value); });
}

VectorValue VectorIr::emit_broadcast(const std::string& scalar_double) {
  const std::string first = emit_scalar("insertelement {} undef, double {}, i32 0", double_type_, scalar_double);
  VectorValue result;
  result.fill(
      emit_scalar("shufflevector {0} {1}, {0} undef, <{2} x i32> zeroinitializer", double_type_, first, width_));
  return result;
}

VectorValue VectorIr::emit_pointers(const std::string& pointer) {
  VectorValue result;
  result[0] = emit_scalar("bitcast i8* {} to {}*", pointer, double_type_);
  for (int r = 1; r < register_count_; ++r)
    result[r] = emit_scalar("getelementptr {0}, {0}* {1}, i64 {2}", double_type_, result[0], r);
  return result;
}

VectorValue VectorIr::emit_load(const std::string& pointer) {
  return emit_vector("load {d}, {d}* {a}", emit_pointers(pointer));
}

void VectorIr::emit_store(const std::string& pointer, const VectorValue& x) {
  const VectorValue destinations = emit_pointers(pointer);
  for (int r = 0; r < register_count_; ++r) emit_line("store {0} {1}, {0}* {2}", double_type_, x[r], destinations[r]);
}

VectorValue VectorIr::emit_arithmetic(std::string_view operation, const VectorValue& a, const VectorValue& b) {
  return emit_vector(fmt::format("{}{} {{d}} {{a}}, {{b}}", operation, allows_contraction_ ? " contract" : ""), a, b);
}

VectorValue VectorIr::emit_multiply_add(const VectorValue& a, const VectorValue& b, const VectorValue& c) {
  return emit_vector("call {d} @llvm.fmuladd.{v}({d} {a}, {d} {b}, {d} {c})", a, b, c);
}

VectorValue VectorIr::emit_compare(std::string_view predicate, const VectorValue& a, const VectorValue& b) {
  return emit_vector(fmt::format("fcmp {} {{d}} {{a}}, {{b}}", predicate), a, b);
}

VectorValue VectorIr::emit_select(const VectorValue& mask, const VectorValue& a, const VectorValue& b) {
  return emit_vector("select {m} {a}, {d} {b}, {d} {c}", mask, a, b);
}

}  // namespace lockstep::backend
