#include "lib/check/row_check.h"

#include "lib/expr/zone_use.h"
#include "lib/rows/source/part_rows.h"

#include <algorithm>

namespace parts {

bool CheckContext::doubts(const Expr& expr) const {
    return zone_is_assumed && depends_on_server_zone(expr);
}

bool CheckContext::doubts(const std::vector<ExprPtr>& expressions) const {
    return std::ranges::any_of(expressions, [&](const ExprPtr& expr) { return doubts(*expr); });
}

Error zone_doubt(const std::string& subject) {
    return Error::refused(subject + " does not fit the rows in this machine's time zone, which may not be the server's",
                          "name the server's time zone with --timezone, or give its configuration with --config");
}

bool stores_as_declared(const Part& part, const std::vector<NameAndType>& columns) {
    return std::ranges::all_of(columns, [&](const NameAndType& column) {
        return is_stored_as_declared(part, column) ||
               (hidden_column_type(column.name) && !part.columns->find(column.name));
    });
}

std::vector<NameAndType> with_row_mask(const Part& part, std::vector<NameAndType> columns) {
    const auto mask = part.columns->find(std::string(row_exists_column));
    if (mask && (*part.columns)[*mask].type->id == TypeId::UInt8 &&
        std::ranges::count(columns, row_exists_column, &NameAndType::name) == 0)
        columns.push_back((*part.columns)[*mask]);
    return columns;
}

Block live_rows(const Block& block) {
    const ColumnPtr mask = block.find(row_exists_column);
    return mask ? filter_rows(block, mask->values<uint8_t>()) : block;
}

} // namespace parts
