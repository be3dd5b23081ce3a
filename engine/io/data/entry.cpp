// Deferred loading of a variable, and the merging of two definitions of one name.
#include "io/data/entry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <new>
#include <stdexcept>
#include <utility>

#include "io/data/text.hpp"
#include "lockstep/error.hpp"
#include "lockstep/spelling.hpp"

namespace lockstep::data {

Entry::Entry(DataArray array, Loader loader, AmbiguityCheck ambiguity_check)
    : array_(std::move(array)),
      loader_(std::move(loader)),
      ambiguity_check_(std::move(ambiguity_check)),
      is_loaded_(!loader_ || !array_.error_message.empty()) {}

void Entry::check(std::span<const std::string> declared) const {
  const std::lock_guard lock(mutex_);
  if (!array_.error_message.empty()) throw Error(array_.error_message);
  if (ambiguity_check_) ambiguity_check_(declared);
}

void Entry::load() {
  if (is_loaded_) return;
  const std::lock_guard lock(mutex_);
  if (is_loaded_) return;
  const auto record_out_of_memory = [this] {
    array_.error_message = array_.format_location() + ": it does not fit in memory";
  };
  try {
    array_.values = loader_();
  } catch (const Error& error) {
    array_.error_message = error.what();
  } catch (const std::bad_alloc&) {
    record_out_of_memory();
  } catch (const std::length_error&) {
    record_out_of_memory();
  }
  loader_ = nullptr;
  is_loaded_ = true;
}

void ParsedSource::add(DataArray array, Entry::Loader loader, Entry::AmbiguityCheck ambiguity_check) {
  entries.push_back(std::make_shared<Entry>(std::move(array), std::move(loader), std::move(ambiguity_check)));
}

std::shared_ptr<Entry> merge_entries(const std::shared_ptr<Entry>& first, const std::shared_ptr<Entry>& second) {
  DataArray merged = first->array();
  const std::string conflict =
      fmt::format("{} and {} give different values for {}; remove one, or override both with {}", merged.source,
                  second->array().source, quote(merged.name), spell_option("set"));
  if (merged.error_message.empty()) merged.error_message = second->array().error_message;
  if (merged.error_message.empty() && merged.shape != second->array().shape) merged.error_message = conflict;

  const auto load_and_compare = [first, second, conflict] {
    for (const auto& entry : {first, second}) {
      entry->load();
      if (!entry->array().error_message.empty()) throw Error(entry->array().error_message);
    }
    const auto is_same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    if (!std::ranges::equal(first->array().values, second->array().values, is_same)) throw Error(conflict);
    return first->array().values;
  };
  const auto check_both = [first, second](std::span<const std::string> declared) {
    first->check(declared);
    second->check(declared);
  };
  return std::make_shared<Entry>(std::move(merged), load_and_compare, check_both);
}

}  // namespace lockstep::data
