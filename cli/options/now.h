#pragma once

#include "cli/options/command.h"
#include "lib/table/snapshot.h"

namespace parts::cli {

/// --now in Unix seconds. A date and time is in the server's zone.
std::optional<int64_t> given_now(const Invocation& invocation, const ExprContext& server);
/// Sets the time of a write in `opening`, where --now or --apply-ttl needs one. The text of --now is in the zone of
/// `server`, which only an opened table may show. Returns whether the time has changed, so that tables need reopening.
bool set_now(const Invocation& invocation, const ExprContext& server, OpenOptions& opening);
/// The time for --apply-ttl; nothing without that option. Throws a usage Error for a --now that nothing uses.
std::optional<int64_t> ttl_time(const Invocation& invocation, std::span<const TableSnapshot> written);

} // namespace parts::cli
