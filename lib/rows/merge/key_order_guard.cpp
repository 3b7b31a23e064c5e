#include "lib/rows/merge/key_order_guard.h"

#include "lib/rows/sort/key_order.h"

namespace parts {

void KeyOrderGuard::add(const Block& block) {
    if (block.rows == 0 || key_.empty())
        return;
    if (last_key_.empty())
        for (const TypePtr& type : key_.types())
            last_key_.emplace_back(type);
    Key key;
    for (size_t i = 0; i < key_.size(); ++i) {
        last_key_[i].append(*evaluate(*key_.expressions[i], block));
        key.push_back({&last_key_[i], key_.descending[i]});
    }
    const size_t rows = last_key_[0].size();
    for (size_t row = 1; row < rows; ++row)
        if (compare_keys(key, row - 1, key, row) > 0)
            throw Error(refusal_);
    for (Column& column : last_key_)
        column = slice(column, rows - 1, rows);
}

} // namespace parts
