#include "lib/table/server_defaults.h"

#include "lib/table/load_definition.h"
#include "lib/table/probe.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <cmath>

namespace parts {
namespace {

std::vector<Setting> defaults_for(const ServerConfig& config, bool is_replicated) {
    std::vector<Setting> defaults = config.merge_tree;
    if (is_replicated)
        defaults.insert(defaults.end(), config.replicated_merge_tree.begin(), config.replicated_merge_tree.end());
    return defaults;
}

uint64_t active_bytes(const FoundTable& table) {
    uint64_t bytes = 0;
    for (const FoundPart& part : table.parts)
        if (part.state == PartState::active)
            bytes += probe([&] { return part.place.storage.directory_size(part.place.directory); }, uint64_t{0});
    return bytes;
}

void add_compression_rules(TableSnapshot& table, const std::vector<CompressionCase>& cases) {
    const bool needs_size = std::ranges::any_of(cases, [](const auto& rule) { return rule.min_share_of_table > 0; });
    const auto table_bytes = static_cast<double>(needs_size ? active_bytes(table) : 0);
    auto definition = std::make_shared<TableDefinition>(*table.definition);
    for (const CompressionCase& rule : cases) {
        const double share = rule.min_share_of_table > 0 ? std::min(rule.min_share_of_table, 2.0) : 0;
        definition->compression_rules.push_back(
            {std::max(rule.min_part_bytes, static_cast<uint64_t>(std::ceil(share * table_bytes))), rule.codec});
    }
    table.definition = std::move(definition);
}

/// The names of those that the program follows and the table does not set itself.
std::vector<std::string> defaults_in_effect(const TableDefinition& table, const ServerConfig& config) {
    std::vector<std::string> names;
    for (const Setting& setting : defaults_for(config, table.engine.replicated))
        if (TableSettings::follows(setting.name) && std::ranges::count(names, setting.name) == 0 &&
            std::ranges::count(table.syntax.settings, setting.name, &Setting::name) == 0)
            names.push_back(setting.name);
    return names;
}

} // namespace

void bind_with_server_defaults(TableSnapshot& table, const ServerView& server, BindOptions options) {
    const ServerConfig& config = server.config();
    table.config_file = server.config_file();
    if (!options.context.timezone.empty()) {
        table.zone_source = ZoneSource::given;
    } else if (!config.timezone.empty()) {
        table.zone_source = ZoneSource::configured;
        options.context.timezone = config.timezone;
    }
    table.context = options.context;
    if (table.definition_file.path.empty()) {
        table.unknowns.push_back(
            {Fact::definition,
             Error::usage("the table's definition is needed, and no metadata directory above this path holds it",
                          "pass --schema FILE with the output of SHOW CREATE TABLE")
                 .in(table.directory)});
        return;
    }
    try {
        options.server_defaults = defaults_for(config, false);
        table.definition = load_definition(table, options);
        if (table.definition->engine.replicated && !config.replicated_merge_tree.empty()) {
            options.server_defaults = defaults_for(config, true);
            table.definition = load_definition(table, options);
        }
    } catch (const Error& error) {
        if (table.has_given_definition)
            throw;
        table.definition = nullptr;
        table.unknowns.push_back({Fact::definition, error});
    }
}

void finish_server_defaults(TableSnapshot& table, const TableOrigin& origin) {
    const ServerConfig& config = origin.server->config();
    if (const std::optional<Error>& fault = origin.server->config_fault()) {
        table.config_fault = Error::refused("the server's configuration is not used: " + fault->cause,
                                            "give a copy that can be used with --config")
                                 .in(fault->file);
        table.unknowns.push_back({Fact::server_state, *table.config_fault});
    }
    if (table.config_file.empty())
        return;
    if (table.zone_source == ZoneSource::configured)
        table.configured.push_back("the time zone " + config.timezone);
    if (table.definition) {
        if (const std::vector<std::string> names = defaults_in_effect(*table.definition, config); !names.empty())
            table.configured.push_back("the default of " + join(names));
        if (!config.compression.empty() && table.definition->settings.default_compression_codec.empty()) {
            add_compression_rules(table, config.compression);
            table.configured.push_back(counted(config.compression.size(), "compression rule"));
        }
    }
    std::vector<std::string> disks;
    for (const Disk* disk : origin.disks)
        if (config.disks.contains(disk->name) && !config.disks.at(disk->name).is_declared_by_table)
            disks.push_back(disk->name);
    if (!disks.empty())
        table.configured.push_back((disks.size() == 1 ? "the disk " : "the disks ") + join(disks));
    if (table.is_encrypted() && !config.keys.empty() && (origin.disks.empty() || !disks.empty()))
        table.configured.emplace_back("encryption keys");
}

} // namespace parts
