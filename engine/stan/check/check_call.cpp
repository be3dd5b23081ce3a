// Resolves the function of a call, and checks that its block may call it.
#include <fmt/core.h>

#include <algorithm>

#include "stan/check/checker.hpp"
#include "stan/library/builtin.hpp"
#include "stan/library/signature.hpp"
#include "stan/syntax/parser.hpp"

namespace lockstep::stan {
namespace {

/// Densities keep their constants, so an unnormalised name resolves to the normalised function. `call` records that.
std::string normalise_name(std::string name, Expr& call) {
  if (!name.ends_with("_lupdf") && !name.ends_with("_lupmf")) return name;
  call.is_unnormalised = true;
  name.erase(name.rfind('u'), 1);
  return name;
}

std::vector<Type> get_types(const std::vector<Expr>& operands) {
  std::vector<Type> types;
  types.reserve(operands.size());
  for (const Expr& operand : operands) types.push_back(operand.type);
  return types;
}

std::vector<Type> get_types(const FunctionDefinition& function) {
  std::vector<Type> types;
  types.reserve(function.arguments.size());
  for (const Declaration& argument : function.arguments) types.push_back(argument.sized.type);
  return types;
}

/// The replacement of a function that Stan has removed, or an empty string.
std::string find_replacement(const std::string& name) {
  static constexpr std::string_view kRenamed[][2] = {
      {"fabs", "abs"},          {"multiply_log", "lmultiply"},       {"binomial_coefficient_log", "lchoose"},
      {"if_else", "c ? a : b"}, {"cov_exp_quad", "gp_exp_quad_cov"}, {"increment_log_prob", "target += ..."},
      {"get_lp", "target()"}};
  for (const auto& renamed : kRenamed) {
    if (name == renamed[0]) return std::string(renamed[1]);
  }
  static constexpr std::string_view kSuffixes[][2] = {
      {"_ccdf_log", "_lccdf"}, {"_cdf_log", "_lcdf"}, {"_log", "_lpdf"}, {"_log", "_lpmf"}};
  for (const auto& suffix : kSuffixes) {
    if (!name.ends_with(suffix[0])) continue;
    const std::string modern = name.substr(0, name.size() - suffix[0].size()).append(suffix[1]);
    if (!find_builtins(modern).empty()) return modern + "(y | ...)";
  }
  return {};
}

bool takes_vertical_bar(std::string_view name) {
  return is_density_name(name) || name.ends_with("_lcdf") || name.ends_with("_lccdf") || name.ends_with("_cdf");
}

}  // namespace

void Checker::check_call(Expr& call) {
  if (!functions_.contains(call.name)) {
    if (const std::string_view reason = get_unsupported_reason(call.name); !reason.empty()) {
      fail(call.location, fmt::format("'{}' is not supported: {}", call.name, reason));
    }
    if (call.name == "reduce_sum" || call.name == "reduce_sum_static" || call.name == "map_rect") {
      return check_higher_order(call);
    }
  }
  for (Expr& operand : call.operands) check(operand);
  resolve(call);
  if (call.has_vertical_bar && !takes_vertical_bar(call.name))
    fail(call.location, "only a density or distribution function takes '|'");
}

void Checker::resolve(Expr& call) {
  call.name = normalise_name(call.name, call);
  const std::vector<Type> arguments = get_types(call.operands);
  if (call.is_operator || !resolve_user_function(call, call.name, arguments)) {
    for (const Builtin* builtin : find_builtins(call.name)) {
      std::optional<Type> result = match_signatures(builtin->signatures, arguments);
      if (!result) continue;
      call.builtin = builtin;
      call.type = std::move(*result);
      call.is_all_scalar = builtin->scalar != nullptr && call.type.is_scalar() &&
                           std::all_of(arguments.begin(), arguments.end(), [](const Type& t) { return t.is_scalar(); });
      break;
    }
    if (call.builtin == nullptr) fail_unresolved_call(call, arguments);
  }
  check_effects(call);
}

bool Checker::resolve_user_function(Expr& call, const std::string& name, const std::vector<Type>& arguments) const {
  const auto found = functions_.find(name);
  if (found == functions_.end()) return false;
  std::optional<int> min_promotion_count;
  bool is_ambiguous = false;
  for (const FunctionDefinition* function : found->second) {
    const std::optional<int> count =
        count_promotions({BaseType::kTuple, 0, arguments}, {BaseType::kTuple, 0, get_types(*function)});
    if (!count || (min_promotion_count && *count > *min_promotion_count)) continue;
    is_ambiguous = min_promotion_count == count;
    min_promotion_count = count;
    call.function = function;
    call.type = function->result;
  }
  if (is_ambiguous)
    fail(call.location, fmt::format("several definitions of '{}' fit {} equally well", name, to_string(arguments)));
  return min_promotion_count.has_value();
}

void Checker::check_effects(const Expr& call) const {
  if (call.name.ends_with("_rng") &&
      (requires_data_ || !is_inside("_rng", {Block::kTransformedData, Block::kGeneratedQuantities}))) {
    fail(call.location,
         "random numbers belong in transformed data, in generated quantities, or in a function whose name "
         "ends in '_rng', and cannot be the size of a block's variable");
  }
  if (call.name.ends_with("_lp") && !is_inside("_lp", {Block::kTransformedParameters, Block::kModel})) {
    fail(call.location,
         "a function whose name ends in '_lp' is for transformed parameters, the model, or another such function");
  }
}

void Checker::fail_unresolved_call(const Expr& call, const std::vector<Type>& arguments) const {
  if (is_function(call.name)) {
    std::string known;
    for (const Builtin* builtin : find_builtins(call.name)) known += "; " + builtin->signatures;
    if (const auto found = functions_.find(call.name); found != functions_.end()) {
      for (const auto* f : found->second) known += "; " + to_string(f->result) + to_string(get_types(*f));
    }
    fail(call.location, fmt::format("{} cannot take {}. It is defined as {}", describe_function(call),
                                    to_string(arguments), known.substr(2)));
  }
  if (const std::string modern = find_replacement(call.name); !modern.empty()) {
    fail(call.location, fmt::format("'{}' was removed from Stan; write '{}'", call.name, modern));
  }
  std::vector<std::string> names;
  for (const auto& function : program_.functions) names.push_back(function.name);
  for (const FunctionGroup& chapter : get_function_groups()) {
    for (const Builtin& builtin : chapter.functions) names.push_back(builtin.name);
  }
  fail(call.location,
       fmt::format("the function '{}' is unknown, or not supported{}", call.name, format_suggestion(call.name, names)));
}

bool Checker::is_function(const std::string& name) const {
  return functions_.contains(name) || !find_builtins(name).empty();
}

Expr Checker::make_call(std::string name, Location location, std::vector<Expr> operands) {
  Expr call{Expr::Kind::kCall, location, std::move(operands), std::move(name)};
  call.is_operator = !takes_vertical_bar(call.name);
  resolve(call);
  return call;
}

void Checker::check_higher_order(Expr& call) {
  if (call.operands.size() < 3 || call.operands[0].kind != Expr::Kind::kVariable) {
    fail(call.location,
         fmt::format("'{}' takes the name of a function, and then that function's arguments", call.name));
  }
  const std::string name = normalise_name(call.operands[0].name, call);
  call.operands.erase(call.operands.begin());
  for (Expr& operand : call.operands) check(operand);

  std::vector<Type> arguments;
  const bool is_map = call.name == "map_rect";
  if (is_map) {
    if (!match_signatures("real(vector, vector[], real[,], int[,])", get_types(call.operands))) {
      fail(call.location, "'map_rect' takes (function, vector, array[] vector, array[,] real, array[,] int)");
    }
    call.kind = Expr::Kind::kMapRect;
    arguments = {{BaseType::kVector}, {BaseType::kVector}, {BaseType::kReal, 1}, {BaseType::kInt, 1}};
  } else {
    if (call.operands[0].type.array_rank == 0 || !call.operands[1].type.is(BaseType::kInt)) {
      fail(call.location, "'reduce_sum' takes a function, an array to slice, a grain size and the shared arguments");
    }
    // One slice of everything: f(x, 1, size(x), shared...).
    call.operands[1] = make_call("size", call.location, {call.operands[0]});
    call.operands.insert(call.operands.begin() + 1, make_number(1, BaseType::kInt, call.location));
    arguments = get_types(call.operands);
  }
  const Type result{is_map ? BaseType::kVector : BaseType::kReal};
  if (!resolve_user_function(call, name, arguments) || call.type != result) {
    fail(call.location,
         fmt::format("'{}' needs a function {} {}{}", call.name, to_string(result), name, to_string(arguments)));
  }
  call.name = name;
  check_effects(call);
}

// if (y < L || y > U) target += -inf; else target += -log P(L <= Y <= U), after the density itself.
Statement Checker::truncate_by_user_functions(const Statement& tilde, const std::string& family) {
  const Location location = tilde.operands[0].location;
  const Expr& variate = tilde.operands[0].operands[0];
  const Expr& lower = tilde.operands[1];
  const Expr& upper = tilde.operands[2];
  if (!variate.type.is_scalar())
    fail(location, "a user-defined distribution can be truncated only for one number at a time");

  const auto operate = [&](const char* name, std::vector<Expr> operands) {
    return make_call(name, tilde.location, std::move(operands));
  };
  const auto at = [&](const char* suffix, const Expr& point) {
    std::vector<Expr> operands = tilde.operands[0].operands;
    operands[0] = point;
    return make_call(family + suffix, location, std::move(operands));
  };
  const bool discrete = tilde.operands[0].name.ends_with("_lpmf");
  const Expr below =
      discrete && lower.is_given() ? operate("subtract", {lower, make_number(1, BaseType::kInt, location)}) : lower;
  const Expr mass = !lower.is_given()   ? at("_lcdf", upper)
                    : !upper.is_given() ? at("_lccdf", below)
                                        : operate("log_diff_exp", {at("_lcdf", upper), at("_lcdf", below)});

  Statement normalise{Statement::Kind::kIf, tilde.location};
  const Statement zero_density{
      Statement::Kind::kTarget, tilde.location, {make_number(-kInfinity, BaseType::kReal, location)}};
  if (lower.is_given()) normalise.operands.push_back(operate("logical_lt", {variate, lower}));
  if (upper.is_given()) normalise.operands.push_back(operate("logical_gt", {variate, upper}));
  normalise.body.assign(normalise.operands.size(), zero_density);
  normalise.body.push_back({Statement::Kind::kTarget, tilde.location, {operate("minus", {mass})}});
  normalise.has_only_checks = true;
  const Statement density{Statement::Kind::kTilde, tilde.location, {tilde.operands[0], {}, {}}};
  return {Statement::Kind::kBlock, tilde.location, {}, {density, normalise}};
}

}  // namespace lockstep::stan
