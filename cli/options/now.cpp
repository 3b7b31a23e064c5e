#include "cli/options/now.h"

#include "lib/expr/cast.h"

#include <algorithm>
#include <ctime>

namespace parts::cli {

std::optional<int64_t> given_now(const Invocation& invocation, const ExprContext& server) {
    if (!invocation.has("--now"))
        return std::nullopt;
    const std::string text = invocation.value("--now");
    if (!text.empty() && text.find_first_not_of("0123456789") == std::string::npos)
        return static_cast<int64_t>(std::min<uint64_t>(invocation.number("--now").value_or(0), INT64_MAX));
    Column literal(simple_type(TypeId::String));
    literal.push_bytes(text);
    try {
        return cast_column(literal, date_time64_type(0, ""), server).values<int64_t>()[0];
    } catch (const Error& error) {
        throw Error::usage("--now: " + error.cause, "write it as '2026-01-31 12:00:00', or in Unix seconds");
    }
}

bool set_now(const Invocation& invocation, const ExprContext& server, OpenOptions& opening) {
    std::optional<int64_t>& now = opening.bind.context.now;
    const std::optional<int64_t> before = now;
    if (invocation.has("--now"))
        now = given_now(invocation, server);
    else if (invocation.has("--apply-ttl") && !now)
        now = std::time(nullptr);
    // The notices of opening have been given.
    if (before)
        opening.on_open = nullptr;
    return now != before;
}

std::optional<int64_t> ttl_time(const Invocation& invocation, std::span<const TableSnapshot> written) {
    const auto rolls_up = [](const TableSnapshot& table) {
        return table.definition && table.definition->engine.kind == Engine::graphite;
    };
    if (invocation.has("--apply-ttl"))
        return written.front().context.now;
    if (invocation.has("--now") && std::ranges::none_of(written, rolls_up))
        throw Error::usage("--now has no effect without --apply-ttl");
    return std::nullopt;
}

} // namespace parts::cli
