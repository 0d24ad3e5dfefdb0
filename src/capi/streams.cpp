// Streams, events and graphs.
#include "capi/streams.hpp"

#include <wick/graph.hpp>

#include "capi/callback.hpp"

namespace wick::capi {

WICK_HANDLE_KIND(Event, "event");
WICK_HANDLE_KIND(Graph, "graph");

}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_synchronize(wick_device device) {
  return guard([&] { synchronize(device_from(device)); });
}

wick_error* wick_stream_new(wick_device device, wick_stream* stream) {
  return guard("Stream", stream,
               [&] { return new_handle(std::make_shared<Stream>(device_from(device))); });
}

wick_error* wick_stream_current(wick_device device, wick_stream* stream) {
  return guard("Stream", stream, [&] {
    return new_handle(std::make_shared<Stream>(Stream::current(device_from(device))));
  });
}

wick_error* wick_stream_native_handle(wick_stream stream, void** handle) {
  return guard("native_handle", handle, [&] { return object_at<Stream>(stream)->native_handle(); });
}

wick_error* wick_stream_query(wick_stream stream, wick_bool* finished) {
  return guard("query", finished, [&] { return object_at<Stream>(stream)->query() ? 1 : 0; });
}

wick_error* wick_stream_synchronize(wick_stream stream) {
  return guard("synchronize", [&] { object_at<Stream>(stream)->synchronize(); });
}

wick_error* wick_stream_record_event(wick_stream stream, wick_bool enable_timing,
                                     wick_event* event) {
  return guard("record_event", event, [&] {
    return new_handle(
        std::make_shared<Event>(object_at<Stream>(stream)->record_event({enable_timing != 0})));
  });
}

wick_error* wick_stream_wait_event(wick_stream stream, wick_event event) {
  return guard("wait_event",
               [&] { object_at<Stream>(stream)->wait_event(*object_at<Event>(event)); });
}

wick_error* wick_stream_wait_stream(wick_stream stream, wick_stream other) {
  return guard("wait_stream",
               [&] { object_at<Stream>(stream)->wait_stream(*object_at<Stream>(other)); });
}

wick_error* wick_event_query(wick_event event, wick_bool* passed) {
  return guard("query", passed, [&] { return object_at<Event>(event)->query() ? 1 : 0; });
}

wick_error* wick_event_synchronize(wick_event event) {
  return guard("synchronize", [&] { object_at<Event>(event)->synchronize(); });
}

wick_error* wick_event_elapsed_time(wick_event start, wick_event end, double* milliseconds) {
  return guard("elapsed_time", milliseconds,
               [&] { return object_at<Event>(start)->elapsed_time(*object_at<Event>(end)); });
}

wick_error* wick_graph_capture(wick_device device, const wick_callback* step, wick_graph* graph) {
  return guard("Graph", [&] {
    const Callback callback(step);
    callback.check("the step");
    wick_graph& place = required(graph, "the output");
    place = new_handle(std::make_shared<Graph>(device_from(device), [&] { callback({}); }));
  });
}

wick_error* wick_graph_replay(wick_graph graph) {
  return guard("replay", [&] { object_at<Graph>(graph)->replay(); });
}
