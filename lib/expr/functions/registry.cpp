#include "lib/expr/functions/families.h"
#include "lib/sql/lexer.h"

#include <algorithm>
#include <unordered_map>

namespace parts {
namespace {

struct FunctionRegistry {
    std::unordered_map<std::string, Function> by_name;
    std::unordered_map<std::string, const Function*> by_lowered_name;

    FunctionRegistry() {
        for (const auto family : {arithmetic_functions,
                                  comparison_functions,
                                  conditional_functions,
                                  conversion_functions,
                                  date_part_functions,
                                  date_rounding_functions,
                                  date_arithmetic_functions,
                                  tuple_functions,
                                  hash_functions,
                                  string_functions,
                                  search_functions,
                                  array_functions,
                                  lambda_functions,
                                  math_functions,
                                  url_functions,
                                  json_functions,
                                  encoding_functions,
                                  date_text_functions,
                                  transcendental_functions,
                                  state_functions,
                                  json_path_functions,
                                  date_parsing_functions,
                                  unicode_functions})
            for (const Function& function : family())
                add(by_name.emplace(function.name, function).first->second);
    }

    void add(const Function& function) {
        if ((function.traits & any_case) != 0)
            by_lowered_name.emplace(to_lower_ascii(function.name), &function);
        for (const std::string_view alias : function.aliases)
            by_lowered_name.emplace(to_lower_ascii(alias), &function);
    }
};

const FunctionRegistry& function_registry() {
    static const FunctionRegistry registry;
    return registry;
}

} // namespace

const Function* find_function(std::string_view name) {
    const FunctionRegistry& registry = function_registry();
    if (const auto exact = registry.by_name.find(std::string(name)); exact != registry.by_name.end())
        return &exact->second;
    const auto loose = registry.by_lowered_name.find(to_lower_ascii(name));
    return loose == registry.by_lowered_name.end() ? nullptr : loose->second;
}

std::vector<std::string> function_names() {
    std::vector<std::string> names;
    for (const auto& entry : function_registry().by_name)
        names.push_back(entry.first);
    std::ranges::sort(names);
    return names;
}

void check_value_size(uint64_t count, uint64_t each) {
    constexpr uint64_t limit = uint64_t{1} << 27;
    if (each != 0 && count > limit / each)
        throw Error::refused("a function would build one value of more than " + std::to_string(limit) +
                             " bytes or items");
}

} // namespace parts
