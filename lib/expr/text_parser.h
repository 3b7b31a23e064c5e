#pragma once

#include "formats/column/column.h"
#include "lib/expr/context.h"

namespace parts {

class TimeZone;

/// Reads each row of a String or FixedString column as `type`, which has no LowCardinality. Text that does not parse
/// is a usage Error; or, if there are `failures`, a 1 there and an arbitrary value. Only without `failures` do
/// integers wrap. Refuses text that ClickHouse may read in a way that is not known here.
Column parse_strings(const Column& strings, const TypePtr& type, const ExprContext& context, Bytes* failures = nullptr);

/// What a Date, Date32, DateTime, DateTime64, Time or Time64 stores for this text.
std::optional<int64_t> parse_date_or_time(std::string_view text, const Type& type, const TimeZone& zone);

/// The same in the fixed layouts that toDateTimeOrNull and its kin read, which take no offset from UTC.
std::optional<int64_t> parse_fixed_date_time(std::string_view text, const Type& type, const TimeZone& zone);

/// -1 for any other character.
int hex_digit_value(char digit);

} // namespace parts
