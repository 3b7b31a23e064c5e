#include "formats/column/types/type.h"

#include "formats/base/error.h"
#include "formats/base/quoting.h"
#include "formats/column/types/type_names.h"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <unordered_set>

namespace parts {
namespace {

TypePtr shared(Type type) {
    return std::make_shared<const Type>(std::move(type));
}

std::string call_text(const std::string& name, const std::vector<std::string>& arguments) {
    std::string text = name + "(";
    for (size_t i = 0; i < arguments.size(); ++i)
        text += (i == 0 ? "" : ", ") + arguments[i];
    return text + ")";
}

std::vector<std::string> names_of(const std::vector<TypePtr>& types) {
    std::vector<std::string> names;
    names.reserve(types.size());
    for (const TypePtr& type : types)
        names.push_back(type->name);
    return names;
}

TypePtr wrapper_type(TypeId id, Layout layout, const std::string& family, TypePtr inner) {
    return shared(
        {.id = id, .layout = layout, .name = call_text(family, {inner->name}), .children = {std::move(inner)}});
}

std::string aggregate_type_name(const std::string& family, const AggregateSignature& signature) {
    std::vector<std::string> arguments = names_of(signature.arguments);
    arguments.insert(arguments.begin(), signature.parameters.empty()
                                            ? signature.function
                                            : call_text(signature.function, signature.parameters));
    if (signature.version.value_or(0) != 0)
        arguments.insert(arguments.begin(), std::to_string(signature.version.value_or(0)));
    return call_text(family, arguments);
}

void require_scale(uint32_t scale) {
    if (scale > 9)
        throw Error::usage("a time has at most 9 digits after the second, not " + std::to_string(scale));
}

/// A path that is no identifier, and the word SKIP, take backquotes.
std::string json_path_text(const std::string& path) {
    return equal_ignoring_case(path, "skip") ? quote(path, '`') : quote_name_if_needed(path);
}

} // namespace

bool Type::stored_signed() const {
    switch (id) {
    case TypeId::Decimal:
    case TypeId::Date32:
    case TypeId::DateTime64:
    case TypeId::Time:
    case TypeId::Time64:
    case TypeId::Interval: return true;
    default: return is_signed_integer() || is_enum();
    }
}

TypePtr lasting_type(TypePtr type) {
    static std::mutex mutex;
    static auto& owners = *new std::unordered_set<TypePtr>;
    const std::scoped_lock lock(mutex);
    return type.use_count() == 0 ? type : TypePtr(TypePtr(), owners.insert(std::move(type)).first->get());
}

TypePtr simple_type(TypeId id) {
    static const std::vector<TypePtr> types = [] {
        std::vector<TypePtr> all(static_cast<size_t>(TypeId::AggregateFunction) + 1);
        for (const auto& [simple, name, width] : simple_types)
            all[static_cast<size_t>(simple)] =
                lasting_type(shared({.id = simple,
                                     .layout = width == 0 ? Layout::bytes : Layout::fixed,
                                     .name = std::string(name),
                                     .width = width}));
        return all;
    }();
    return types[static_cast<size_t>(id)];
}

TypePtr bool_type() {
    static const TypePtr type = shared({.id = TypeId::UInt8, .name = "Bool", .width = 1, .is_bool = true});
    return type;
}

TypePtr decimal_type(uint32_t precision, uint32_t scale) {
    const std::string name = call_text("Decimal", {std::to_string(precision), std::to_string(scale)});
    if (precision < 1 || precision > 76 || scale > precision)
        throw Error::usage(name + " is out of range: the precision is 1 to 76, and the scale at most the precision");
    size_t width = 4;
    for (const uint32_t digits : {9, 18, 38})
        width *= precision > digits ? 2 : 1;
    return shared({.id = TypeId::Decimal, .name = name, .width = width, .precision = precision, .scale = scale});
}

TypePtr date_time_type(std::string timezone) {
    if (timezone.empty())
        return simple_type(TypeId::DateTime);
    return shared({.id = TypeId::DateTime,
                   .name = call_text("DateTime", {quote(timezone)}),
                   .width = 4,
                   .timezone = std::move(timezone)});
}

TypePtr date_time64_type(uint32_t scale, std::string timezone) {
    require_scale(scale);
    std::vector<std::string> arguments{std::to_string(scale)};
    if (!timezone.empty())
        arguments.push_back(quote(timezone));
    return shared({.id = TypeId::DateTime64,
                   .name = call_text("DateTime64", arguments),
                   .width = 8,
                   .scale = scale,
                   .timezone = std::move(timezone)});
}

TypePtr time64_type(uint32_t scale) {
    require_scale(scale);
    return shared(
        {.id = TypeId::Time64, .name = call_text("Time64", {std::to_string(scale)}), .width = 8, .scale = scale});
}

TypePtr interval_type(std::string_view unit) {
    return shared({.id = TypeId::Interval, .name = "Interval" + std::string(unit), .width = 8});
}

TypePtr fixed_string_type(size_t length) {
    if (length == 0 || length > 0xFFFFFF)
        throw Error::usage("a FixedString holds 1 to 16777215 bytes, not " + std::to_string(length));
    return shared(
        {.id = TypeId::FixedString, .name = call_text("FixedString", {std::to_string(length)}), .width = length});
}

TypePtr enum_type(TypeId id, std::vector<EnumItem> items) {
    if (items.empty())
        throw Error::usage("an Enum needs at least one value");
    std::ranges::stable_sort(items, {}, &EnumItem::value);
    std::vector<std::string> arguments;
    arguments.reserve(items.size());
    for (const EnumItem& item : items)
        arguments.push_back(quote(item.label) + " = " + std::to_string(item.value));
    const bool narrow = id == TypeId::Enum8;
    return shared({.id = id,
                   .name = call_text(narrow ? "Enum8" : "Enum16", arguments),
                   .width = narrow ? 1U : 2U,
                   .enum_items = std::move(items)});
}

TypePtr nullable_type(TypePtr inner) {
    return wrapper_type(TypeId::Nullable, Layout::nullable, "Nullable", std::move(inner));
}

TypePtr array_type(TypePtr item) {
    return wrapper_type(TypeId::Array, Layout::array, "Array", std::move(item));
}

TypePtr low_cardinality_type(TypePtr inner) {
    return wrapper_type(TypeId::LowCardinality, Layout::dictionary, "LowCardinality", std::move(inner));
}

TypePtr tuple_type(std::vector<TypePtr> elements, std::vector<std::string> names) {
    std::vector<std::string> arguments = names_of(elements);
    for (size_t i = 0; i < names.size(); ++i)
        arguments[i] = quote_name_if_needed(names[i]) + " " + arguments[i];
    return shared({.id = TypeId::Tuple,
                   .layout = elements.empty() ? Layout::fixed : Layout::tuple,
                   .name = call_text("Tuple", arguments),
                   .width = elements.empty() ? 1U : 0U,
                   .children = std::move(elements),
                   .child_names = std::move(names)});
}

TypePtr map_type(TypePtr key, TypePtr value) {
    return shared({.id = TypeId::Map,
                   .layout = Layout::array,
                   .name = call_text("Map", {key->name, value->name}),
                   .children = {tuple_type({std::move(key), std::move(value)}, {"keys", "values"})}});
}

TypePtr variant_type(std::vector<TypePtr> members) {
    const auto name = [](const TypePtr& type) -> const std::string& { return type->name; };
    std::erase_if(members, [](const TypePtr& type) { return type->id == TypeId::Nothing; });
    std::ranges::sort(members, {}, name);
    members.erase(std::ranges::unique(members, {}, name).begin(), members.end());
    if (members.size() > 255)
        throw Error::usage("a Variant has at most 255 members");
    return shared({.id = TypeId::Variant,
                   .layout = Layout::bytes,
                   .name = call_text("Variant", names_of(members)),
                   .children = std::move(members)});
}

TypePtr dynamic_type(uint32_t max_types) {
    Type type{.id = TypeId::Dynamic, .layout = Layout::bytes, .name = "Dynamic"};
    if (max_types != type.max_dynamic_types)
        type.name += "(max_types=" + std::to_string(max_types) + ")";
    type.max_dynamic_types = max_types;
    return shared(std::move(type));
}

TypePtr json_type(Type described) {
    Type type{.id = TypeId::JSON, .layout = Layout::bytes};
    std::vector<std::string> arguments;
    if (described.max_dynamic_types != type.max_dynamic_types)
        arguments.push_back("max_dynamic_types=" + std::to_string(described.max_dynamic_types));
    if (described.max_dynamic_paths != type.max_dynamic_paths)
        arguments.push_back("max_dynamic_paths=" + std::to_string(described.max_dynamic_paths));
    type.max_dynamic_types = described.max_dynamic_types;
    type.max_dynamic_paths = described.max_dynamic_paths;

    std::vector<size_t> by_path(described.children.size());
    std::iota(by_path.begin(), by_path.end(), 0);
    std::ranges::sort(by_path, {}, [&](size_t i) -> const std::string& { return described.child_names[i]; });
    for (const size_t i : by_path) {
        type.child_names.push_back(described.child_names[i]);
        type.children.push_back(described.children[i]);
        arguments.push_back(json_path_text(described.child_names[i]) + " " + described.children[i]->name);
    }
    type.skipped_paths = std::move(described.skipped_paths);
    type.skipped_patterns = std::move(described.skipped_patterns);
    std::ranges::sort(type.skipped_paths);
    for (const std::string& path : type.skipped_paths)
        arguments.push_back("SKIP " + quote_name_if_needed(path));
    for (const std::string& pattern : type.skipped_patterns)
        arguments.push_back("SKIP REGEXP " + quote(pattern));
    type.name = arguments.empty() ? "JSON" : call_text("JSON", arguments);
    return shared(std::move(type));
}

TypePtr aggregate_function_type(AggregateSignature signature) {
    return shared({.id = TypeId::AggregateFunction,
                   .layout = Layout::bytes,
                   .name = aggregate_type_name("AggregateFunction", signature),
                   .aggregate = std::move(signature)});
}

TypePtr simple_aggregate_function_type(AggregateSignature signature) {
    if (signature.arguments.empty())
        throw Error::usage("SimpleAggregateFunction needs a function and a type");
    Type type = *signature.arguments.front();
    type.name = aggregate_type_name("SimpleAggregateFunction", signature);
    type.aggregate = std::move(signature);
    return shared(std::move(type));
}

TypePtr alias_type(const TypePtr& type, std::string name) {
    Type alias = *type;
    alias.name = std::move(name);
    return shared(std::move(alias));
}

TypePtr without_low_cardinality(const TypePtr& type) {
    if (type->layout == Layout::bytes || !contains_type(*type, TypeId::LowCardinality))
        return type;
    std::vector<TypePtr> children;
    children.reserve(type->children.size());
    for (const TypePtr& child : type->children)
        children.push_back(without_low_cardinality(child));
    switch (type->id) {
    case TypeId::Nullable: return nullable_type(children[0]);
    case TypeId::Array: return array_type(children[0]);
    case TypeId::Map: return map_type(children[0]->children[0], children[0]->children[1]);
    case TypeId::Tuple: return tuple_type(children, type->child_names);
    default: return children[0];
    }
}

TypePtr bare_type(const TypePtr& type) {
    return type->id == TypeId::LowCardinality || type->id == TypeId::Nullable ? bare_type(type->inner()) : type;
}

bool is_nullable(const Type& type) {
    return type.id == TypeId::Nullable || (type.id == TypeId::LowCardinality && is_nullable(*type.inner()));
}

bool contains_type(const Type& type, TypeId id) {
    return type.id == id ||
           std::ranges::any_of(type.children, [id](const TypePtr& child) { return contains_type(*child, id); });
}

} // namespace parts
