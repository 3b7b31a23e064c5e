#pragma once

#include "lib/index/kinds/text/analyzer.h"
#include "lib/index/skip_condition.h"

namespace parts {

/// Null if the index understands no leaf of the filter.
std::unique_ptr<SkipCondition> make_text_condition(const TextAnalyzer& analyzer, const Filter& filter,
                                                   const SkipIndexDefinition& index);

} // namespace parts
