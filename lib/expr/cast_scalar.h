#pragma once

#include "lib/expr/context.h"
#include "lib/expr/operand.h"

namespace parts {

class TimeZone;

/// CAST between fixed types other than FixedString. `zone` is that of whichever has a time of day.
Column cast_scalar(const Column& from, const TypePtr& to, const TimeZone& zone);

/// The Unix time of each Date (at its start), DateTime or DateTime64 (rounded down).
Integers unix_times(const Operand& operand, const TimeZone& zone);
/// The same on the zone's wall clock.
Integers local_times(const Operand& operand, const TimeZone& zone);

/// When a Date starts. A day that starts before 1970 counts as the next.
int64_t start_of_date(int64_t day, const TimeZone& zone);

[[noreturn]] void refuse_cast(const Type& from, const Type& to);

} // namespace parts
