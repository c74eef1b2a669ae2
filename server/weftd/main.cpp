#include "demo.hpp"
#include "weft/server.hpp"

int main(int argc, char** argv) {
  weft::App app(
      {.name = "weftd", .demo = add_demo_routes, .thread_locals = weft::ThreadLocals::shared});
  return app.main(argc, argv);
}
