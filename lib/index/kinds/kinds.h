#pragma once

#include "formats/base/error.h"
#include "lib/index/skip_index.h"

#include <charconv>

// What the table of kinds calls, and what the kinds share to read a declaration.

namespace parts {

using SkipIndexPtr = std::shared_ptr<const SkipIndex>;

SkipIndexPtr bind_minmax_index(const SkipIndexDefinition& index);
SkipIndexPtr bind_set_index(const SkipIndexDefinition& index);
SkipIndexPtr bind_bloom_index(const SkipIndexDefinition& index);
SkipIndexPtr bind_term_index(const SkipIndexDefinition& index);
SkipIndexPtr bind_text_index(const SkipIndexDefinition& index);

Error wrong_index_arguments(const SkipIndexDefinition& index);
/// Refuses unless `holds` is true of the type of each of the index's expressions.
void require_index_types(const SkipIndexDefinition& index, bool (*holds)(const TypePtr&));
/// The type of an Array's items; any other type itself.
TypePtr item_type(const TypePtr& type);

/// The value of a literal; nothing if it is no such number.
template <class Number>
std::optional<Number> literal_number(const Ast& literal) {
    const std::string& text = literal.text;
    Number number{};
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
    return failure == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

template <class Number>
Number index_argument(const SkipIndexDefinition& index, size_t position) {
    if (position < index.arguments.size())
        if (const auto number = literal_number<Number>(*index.arguments[position]))
            return *number;
    throw wrong_index_arguments(index);
}

} // namespace parts
