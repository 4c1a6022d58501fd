// What the viewer's page asks of one scan. Everything throws InvalidInput for a bad query.
#pragma once

#include "cli/study/region_measures.h"
#include "server/http/http_server.h"

namespace unscatter::cli {

int whole_parameter(const server::HttpServer::Query& query, const std::string& name);

/// For a Window, as far as its lines have come: a float32 for each cell of the map `name`, and then
/// a byte for each that is 1 where it is doubtful. It is empty if the scan has no such map.
server::HttpReply map_reply(const MappedScan& scan, const server::HttpServer::Query& query);

/// Likewise three bytes of sRGB for each cell.
server::HttpReply photograph_reply(const MappedScan& scan, const server::HttpServer::Query& query);

/// The values and flags at `pixel` and `line`, with its spectrum and a fit of that.
server::HttpReply pixel_reply(const MappedScan& scan, const server::HttpServer::Query& query,
                              const FitSpectrum& fit);

}  // namespace unscatter::cli
