#include "lib/table/changes/pending_changes.h"

#include <algorithm>

namespace parts {

std::optional<size_t> stored_position(const Part& part, const std::string& name) {
    if (!part.pending)
        return part.columns->find(name);
    const auto found = part.pending->stored.find(name);
    return found == part.pending->stored.end() ? std::nullopt : std::optional(found->second);
}

std::optional<size_t> enclosing_nested(const Part& part, const std::string& name) {
    const size_t dot = name.find('.');
    const std::optional<size_t> whole =
        dot == std::string::npos ? std::nullopt : stored_position(part, name.substr(0, dot));
    if (!whole || !(*part.columns)[*whole].type->name.starts_with("Nested("))
        return std::nullopt;
    const std::vector<std::string>& members = (*part.columns)[*whole].type->inner()->child_names;
    return std::ranges::count(members, name.substr(dot + 1)) != 0 ? whole : std::nullopt;
}

bool supplies_column(const Part& part, const std::string& name) {
    return (part.pending ? part.pending->supplied.contains(name) : part.columns->find(name).has_value()) ||
           enclosing_nested(part, name);
}

bool is_changed(const Part& part, const std::string& name) {
    // A default may be computed from a changed column.
    return part.pending && (part.pending->changed.contains(name) || !part.pending->supplied.contains(name));
}

bool is_stored_as_declared(const Part& part, const NameAndType& column) {
    const std::optional<size_t> stored = part.columns->find(column.name);
    return stored && (*part.columns)[*stored].type->name == column.type->name && !is_changed(part, column.name);
}

bool are_stored_as_declared(const Part& part, std::span<const NameAndType> columns) {
    return std::ranges::all_of(columns, [&](const NameAndType& column) { return is_stored_as_declared(part, column); });
}

std::vector<std::string> undeclared_columns(const Part& part, const TableDefinition& table) {
    std::vector<std::string> names;
    const auto add_if_undeclared = [&](const std::string& name, const Type& type) {
        if (table.find_column(name) != nullptr || hidden_column_type(name))
            return;
        if (!type.name.starts_with("Nested("))
            return names.push_back(name);
        for (const std::string& member : type.inner()->child_names)
            if (table.find_column(name + '.' + member) == nullptr)
                names.push_back(name + '.' + member);
    };
    if (part.pending)
        for (const auto& [name, position] : part.pending->stored)
            add_if_undeclared(name, *(*part.columns)[position].type);
    else
        for (const auto& [name, type] : *part.columns)
            add_if_undeclared(name, *type);
    std::ranges::sort(names);
    return names;
}

bool has_row_mask(const Part& part) {
    return supplies_column(part, std::string(row_exists_column));
}

} // namespace parts
