// Parsing and validation of the sampler's options, and the variates of RandomStream.
#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "lockstep/error.hpp"
#include "lockstep/sampler.hpp"
#include "lockstep/spelling.hpp"

namespace lockstep {
namespace {

template <class Enum>
Enum parse_enumerator(std::string_view option, std::string_view name) {
  const std::span<const std::string_view> names = get_enumerator_names(Enum{});
  std::string choices;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
    choices += fmt::format("{}{}", i == 0 ? "" : ", ", names[i]);
  }
  throw InvalidOptionError(option, fmt::format("'{}'", name), "be one of " + choices);
}

}  // namespace

SamplerKind parse_sampler(std::string_view name) { return parse_enumerator<SamplerKind>("sampler", name); }
ProposalKind parse_proposal(std::string_view name) { return parse_enumerator<ProposalKind>("proposal", name); }

double RandomStream::uniform() { return (static_cast<double>((*this)() >> 12) + 0.5) * 0x1p-52; }

double RandomStream::normal() {
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

void validate(const SamplerOptions& options) {
  if (options.beta && !(*options.beta > 0 && std::isfinite(*options.beta))) {
    throw InvalidOptionError("beta", fmt::format("{}", *options.beta), "be positive and finite");
  }
  if (options.target_acceptance && !(*options.target_acceptance > 0 && *options.target_acceptance < 1)) {
    throw InvalidOptionError("target_acceptance", fmt::format("{}", *options.target_acceptance), "lie between 0 and 1");
  }
  if (options.beta && options.target_acceptance) {
    throw UsageError(fmt::format("{} fixes the scale that {} would tune: give only one of them", spell_option("beta"),
                                 spell_option("target_acceptance")));
  }
  if (options.thin == std::size_t{0}) throw InvalidOptionError("thin", "0", "be at least 1");
  if (options.proposal && options.custom_proposal) {
    throw UsageError(fmt::format("a custom proposal replaces {}: give only one of them", spell_option("proposal")));
  }
  const bool allows_proposal = options.kind == SamplerKind::automatic || options.kind == SamplerKind::metropolis;
  if ((options.proposal || options.custom_proposal) && !allows_proposal) {
    throw UsageError(fmt::format("{} is for {}, but the sampler is {}",
                                 options.proposal ? spell_option("proposal") : "a custom proposal",
                                 spell_option("sampler", "metropolis"), to_string(options.kind)));
  }
}

}  // namespace lockstep
