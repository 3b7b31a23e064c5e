#include "lib/table/changes/pending_changes.h"

namespace parts {

std::optional<size_t> stored_position(const Part& part, const std::string& name) {
    if (!part.pending)
        return part.columns->find(name);
    const auto found = part.pending->stored.find(name);
    return found == part.pending->stored.end() ? std::nullopt : std::optional(found->second);
}

bool supplies_column(const Part& part, const std::string& name) {
    return part.pending ? part.pending->supplied.contains(name) : part.columns->find(name).has_value();
}

bool is_changed(const Part& part, const std::string& name) {
    // A default may be computed from a changed column.
    return part.pending && (part.pending->changed.contains(name) || !part.pending->supplied.contains(name));
}

bool has_row_mask(const Part& part) {
    return supplies_column(part, std::string(row_exists_column));
}

} // namespace parts
