#include "lib/rows/sort/key_columns.h"

#include <algorithm>

namespace parts {

KeyColumns::KeyColumns(const KeyDefinition& key, const std::vector<std::string>& names) : given_(names.size()) {
    for (size_t i = 0; i < key.size(); ++i) {
        const ExprPtr& element = key.expressions[i];
        const bool is_given = element->kind == ExprKind::column;
        const size_t place =
            is_given ? std::ranges::find(names, element->name) - names.begin() : given_ + computed_.size();
        key_.push_back({place, key.descending[i]});
        type_of(*element);
        if (!is_given)
            computed_.push_back(element);
    }
}

Block KeyColumns::add_to(Block block) const {
    for (const ExprPtr& element : computed_)
        block.add("", evaluate(*element, block));
    return block;
}

Block KeyColumns::remove_from(Block block) const {
    block.names.resize(given_);
    block.columns.resize(given_);
    return block;
}

} // namespace parts
