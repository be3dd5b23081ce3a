// The messages of the typed errors.
#include "lockstep/error.hpp"

#include <fmt/core.h>

#include "lockstep/spelling.hpp"

namespace lockstep {

InvalidOptionError::InvalidOptionError(std::string_view option, std::string_view value, std::string_view constraint)
    : UsageError(fmt::format("{} is {}, but must {}", spell_option(option), value, constraint)), option_(option) {}

OutputExistsError::OutputExistsError(const std::filesystem::path& output_path)
    : Error(fmt::format("{} exists; choose another name, or overwrite it with {}", output_path.string(),
                        spell_option("force"))) {}

}  // namespace lockstep
