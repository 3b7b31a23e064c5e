#pragma once

#include "lib/sql/ast.h"

// What a read depends on in a window function, which the tree holds as `over`.

namespace parts {

/// Adds the window functions inside `node`.
void collect_windows(const AstPtr& node, AstList& windows);
AstList partition_keys(const Ast& window);
/// The terms by which ClickHouse sorts first, to compute these windows. Empty if none of them sorts.
AstList first_window_sort(const AstList& windows);

} // namespace parts
