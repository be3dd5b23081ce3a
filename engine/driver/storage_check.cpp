// Compares the size of a run's draws with the free space.
#include "driver/storage_check.hpp"

#include <fmt/core.h>

#include <string>

#include "driver/messages.hpp"
#include "lockstep/error.hpp"
#include "lockstep/spelling.hpp"

namespace lockstep::driver {

void check_available_storage(const storage::Store& store, const storage::Status& status, const Hooks& hooks) {
  const storage::Layout& layout = store.layout();
  const double bytes_per_draw =
      static_cast<double>(layout.slab_bytes()) / static_cast<double>(layout.slab_draw_count());
  // An ESS goal needs at least as many draws as independent sampling would.
  const double draw_count = status.goal_draw_count
                                ? static_cast<double>(*status.goal_draw_count)
                                : status.goal_ess.value_or(0) / static_cast<double>(layout.chain_count());
  const double required_bytes = (draw_count - static_cast<double>(store.get_contents().draw_count)) * bytes_per_draw;
  const std::filesystem::path& file = store.get_contents().file;
  const std::string location = file.empty() ? "memory" : file.string();
  const std::string size = format_byte_count(draw_count * bytes_per_draw) + (status.goal_draw_count ? "" : " or more");

  if (const double available_bytes = store.get_free_bytes(); required_bytes > available_bytes) {
    throw InsufficientStorageError(
        fmt::format("{}: the draws would take {}, and only {} more are available; request fewer draws, store fewer "
                    "quantities with {}, or write to another disk",
                    location, size, format_byte_count(available_bytes), spell_option("keep")));
  }
  if (hooks.message && required_bytes > 0) hooks.message(fmt::format("The draws will take {} in {}.", size, location));
}

}  // namespace lockstep::driver
