#pragma once

#include "lib/rows/source/part_rows.h"

namespace parts {

/// Opens a column as the part stores it (true), or as it reads where the part lacks it and it has no default (false).
using OpenUnchanged = std::function<std::unique_ptr<ColumnCursor>(const std::string& name, bool stored)>;

/// A column after the steps of `part.pending`. Runs only the steps that its values depend on.
std::unique_ptr<ColumnCursor> open_changed(const Part& part, const std::string& name, TypePtr type,
                                           const OpenUnchanged& open);

/// For an Error that `compute` throws on `inputs`: the same, refusing, with the first row that fails and its values.
/// `row_in_part` maps a row of `inputs` to its position.
Error with_failing_row(const Error& error, const Block& inputs, const std::function<void(const Block&)>& compute,
                       const std::function<uint64_t(size_t)>& row_in_part, const ExprContext& context);

} // namespace parts
