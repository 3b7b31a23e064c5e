#include "lib/table/server/config.h"

#include "formats/base/quoting.h"
#include "formats/base/text_scanner.h"
#include "lib/schema/setting_classes.h"
#include "lib/schema/table_settings.h"
#include "lib/table/server/graphite_config.h"

#include <algorithm>
#include <cstdlib>

namespace parts {
namespace {

/// What the server fills in when it starts must not be taken for absent.
const XmlElement& stated(const XmlElement& element) {
    for (const char* source : substitution_attributes)
        if (element.attributes.contains(source))
            throw Error::refused("<" + element.name + "> takes its content by " + source +
                                     ", which only the server knows",
                                 "give preprocessed_configs/config.xml from the server's data directory");
    for (const XmlElement& child : element.children)
        if (child.name == "include")
            stated(child);
    return element;
}

const std::string& stated_text(const XmlElement& element) {
    return stated(element).text;
}

template <class Number>
Number stated_number(const XmlElement& element) {
    Number number = 0;
    if (!stated_text(element).empty())
        read_setting({element.name, element.text}, number);
    return number;
}

std::vector<Setting> settings_in(const XmlElement& section) {
    std::vector<Setting> settings;
    for (const XmlElement& setting : stated(section).children) {
        const bool matters = class_of_table_setting(setting.name) != TableSettingClass::without_effect;
        settings.push_back({setting.name, matters ? stated_text(setting) : setting.text});
    }
    return settings;
}

CompressionCase compression_case(const XmlElement& rule) {
    const std::string& level = stated_text(rule["level"]);
    return {stated_number<uint64_t>(rule["min_part_size"]), stated_number<double>(rule["min_part_size_ratio"]),
            CodecChain::parse(stated_text(rule["method"]) + (level.empty() || level == "0" ? "" : '(' + level + ')'))};
}

DiskKind kind_of_disk(const XmlElement& disk) {
    static const std::map<std::string_view, DiskKind> by_type{
        {"", DiskKind::local},
        {"local", DiskKind::local},
        {"encrypted", DiskKind::encrypted},
        {"cache", DiskKind::cache},
        {"object_storage", DiskKind::stubs},
        {"s3", DiskKind::stubs},
        {"azure_blob_storage", DiskKind::stubs},
        {"hdfs", DiskKind::stubs},
        {"local_blob_storage", DiskKind::stubs},
        {"s3_plain", DiskKind::plain},
        {"s3_plain_rewritable", DiskKind::rewritable},
    };
    static const std::map<std::string_view, DiskKind> by_metadata{
        {"local", DiskKind::stubs}, {"plain", DiskKind::plain}, {"plain_rewritable", DiskKind::rewritable}};
    const auto look_up = [](const auto& kinds, std::string_view name) {
        return kinds.contains(name) ? kinds.at(name) : DiskKind::unknown;
    };
    if (const std::string& metadata = stated_text(disk["metadata_type"]); !metadata.empty())
        return look_up(by_metadata, metadata);
    const std::string& objects = stated_text(disk["object_storage_type"]);
    return objects == "web" || objects.starts_with("s3_") ? look_up(by_type, objects)
                                                          : look_up(by_type, stated_text(disk["type"]));
}

/// Leaves out the host and the query, either of which may carry a credential.
std::string path_of_url(const std::string& url) {
    const size_t scheme = url.find("://");
    const size_t start = std::min(url.find('/', scheme == std::string::npos ? 0 : scheme + 3), url.size());
    return url.substr(start, url.find('?', start) - start);
}

/// Empty if the configuration leaves it out, or holds it encrypted. A wrong key does no harm, since no file names it.
std::string key_bytes(const XmlElement& key) {
    std::string text = key.text;
    if (const auto variable = key.attributes.find("from_env"); variable != key.attributes.end())
        if (const char* value = std::getenv(variable->second.c_str()))
            text = value;
    if (key.name == "key")
        return text;
    std::string bytes(text.size() / 2, '\0');
    for (size_t i = 0; i < bytes.size(); ++i) {
        uint8_t byte = 0;
        if (std::from_chars(&text[2 * i], &text[2 * i + 2], byte, 16).ptr != &text[2 * i + 2])
            return {};
        bytes[i] = static_cast<char>(byte);
    }
    return bytes;
}

} // namespace

ServerConfig ServerConfig::parse(const XmlElement& root) {
    if (root.name != "clickhouse" && root.name != "yandex")
        throw Error::damaged("the file is not a ClickHouse server's configuration",
                             "give preprocessed_configs/config.xml from the server's data directory");
    ServerConfig config;
    config.root_path = stated_text(stated(root)["path"]);
    config.timezone = stated_text(root["timezone"]);
    config.merge_tree = settings_in(root["merge_tree"]);
    config.replicated_merge_tree = settings_in(root["replicated_merge_tree"]);
    config.rollups = graphite_sections(root);
    for (const XmlElement& macro : root["macros"].children)
        config.macros[macro.name] = macro.text;
    for (const XmlElement& rule : stated(root["compression"]).children)
        config.compression.push_back(compression_case(stated(rule)));
    const XmlElement& storage = stated(root["storage_configuration"]);
    for (const XmlElement& disk : stated(storage["disks"]).children)
        config.add_disk(disk.name, stated(disk));
    for (const XmlElement& policy : stated(storage["policies"]).children)
        for (const XmlElement& volume : stated(stated(policy)["volumes"]).children)
            for (const XmlElement& disk : stated(volume).children)
                if (disk.name == "disk")
                    config.policies[policy.name].push_back(stated_text(disk));
    return config;
}

DiskConfig& ServerConfig::add_disk(const std::string& name, const XmlElement& disk) {
    DiskConfig added{.kind = kind_of_disk(disk),
                     .path = stated_text(disk["path"]),
                     .key_prefix = path_of_url(disk["endpoint"].text) + disk["endpoint_subpath"].text,
                     .metadata_path = stated_text(disk["metadata_path"]),
                     .wrapped = stated_text(disk["disk"]),
                     .reserved_bytes = stated_number<uint64_t>(disk["keep_free_space_bytes"])};
    for (const auto& [macro, value] : macros)
        if (const size_t at = added.key_prefix.find('{' + macro + '}'); at != std::string::npos)
            added.key_prefix.replace(at, macro.size() + 2, value);
    for (const XmlElement& key : disk.children) {
        const auto id = key.attributes.find("id");
        if (std::string bytes = key.name == "key" || key.name == "key_hex" ? key_bytes(key) : ""; !bytes.empty())
            keys.push_back(
                {std::move(bytes), id == key.attributes.end() ? 0 : parse_decimal<uint64_t>(id->second).value_or(0)});
    }
    return disks[name] = std::move(added);
}

std::string ServerConfig::declare_disk(const Ast& call, const std::string& unnamed) {
    XmlElement disk;
    for (const AstPtr& argument : call.arguments) {
        if (!argument->is_call("equals") || argument->arguments.size() != 2)
            continue;
        const Ast& value = *argument->arguments[1];
        disk.children.push_back({argument->arguments[0]->text,
                                 value.is_call("disk") ? declare_disk(value, unnamed + "_base") : value.text});
    }
    const std::string name = disk["name"].text.empty() ? unnamed : disk["name"].text;
    if (!disks.contains(name))
        add_disk(name, disk).is_declared_by_table = true;
    return name;
}

} // namespace parts
