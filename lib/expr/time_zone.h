#pragma once

#include "formats/column/types/type.h"
#include "lib/expr/context.h"

namespace parts {

/// A zone's offsets from UTC. "Local" times count seconds from 1970-01-01 00:00 on the zone's wall clock.
class TimeZone {
public:
    /// Loads each zone once; the empty name is this machine's zone. Throws a usage Error for an unknown name.
    static const TimeZone& named(const std::string& name);
    /// The zone of a DateTime or DateTime64 that names one, else the server's.
    static const TimeZone& of(const Type& type, const ExprContext& context);

    /// The server's zone, for messages.
    static std::string name_of(const ExprContext& context);

    [[nodiscard]] int64_t to_local(int64_t time) const { return time + period_at(time).offset; }
    /// A repeated local time means its first occurrence, and a skipped one is read with the later offset.
    [[nodiscard]] int64_t to_time(int64_t local) const { return local - period_at_local(local).offset; }
    /// Like `to_time`, but a skipped local time means the moment at which the clocks moved.
    [[nodiscard]] int64_t first_time_at(int64_t local) const;
    /// Whether every offset since 1970 is a multiple of `seconds`, which is 60 or 3600.
    [[nodiscard]] bool offsets_are_whole(int64_t seconds) const { return offset_divisor_ % seconds == 0; }

private:
    struct Period {
        int64_t start = 0;
        int64_t local_start = 0; ///< On the clock of the period before.
        int64_t offset = 0;
    };

    explicit TimeZone(const std::string& name);
    [[nodiscard]] const Period& period_at(int64_t time) const;
    [[nodiscard]] const Period& period_at_local(int64_t local) const;

    std::vector<Period> periods_;
    int64_t offset_divisor_ = 0;
};

} // namespace parts
