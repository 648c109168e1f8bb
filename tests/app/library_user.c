/* Uses a compiled library, `net`, as a program would. Its two inputs are ids and floats, and it has two profiles.
 * Prints the first check that fails. */
#include <net.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                           \
  if (!(condition)) {                              \
    printf("line %d: %s\n", __LINE__, #condition); \
    exit(1);                                       \
  }

enum { GUARD = 64, MOST = 4096 };

typedef struct {
  net_instance* instance;
  int profile;
  int64_t ids[MOST];
  float floats[MOST];
  const void* output;
} User;

static net_status run(User* user) {
  const void* inputs[NET_INPUTS] = {user->ids, user->floats};
  return net_run(user->instance, user->profile, inputs, &user->output);
}

/* Every run gives what the first did, whatever the other instance does meanwhile. */
static void* runOften(void* argument) {
  User* user = argument;
  const size_t bytes = net_output(user->profile, 0)->bytes;
  void* first = memcpy(malloc(bytes), user->output, bytes);
  for (int i = 0; i < 200; ++i) CHECK(run(user) == NET_OK && memcmp(first, user->output, bytes) == 0);
  free(first);
  return NULL;
}

int main(int count, char** words) {
  CHECK(count == 2 && NET_API_VERSION == 1 && NET_PROFILES == 2 && net_threads() == 2 && !net_missing_cpu_feature());
  CHECK(net_input(1, 0)->type == 7 && net_input(1, 0)->shape[0] == 48 && !net_input(2, 0) && !net_output(0, 1));
  CHECK(strcmp(net_output(0, 0)->name, "y\"*/\n?\?/ \\ é") == 0);

  net_weights* weights;
  CHECK(net_load("no such file", &weights) == NET_CANNOT_READ && !weights);
  CHECK(net_load(words[0], &weights) == NET_WRONG_WEIGHTS);
  char* data = aligned_alloc(NET_ALIGNMENT, 1 << 20);
  const size_t size = fread(data, 1, 1 << 20, fopen(words[1], "rb"));
  data[size / 2] ^= 1;
  CHECK(net_load_from_memory(data, size, &weights) == NET_WRONG_WEIGHTS);
  data[size / 2] ^= 1;
  CHECK(net_load_from_memory(data, size, &weights) == NET_OK);

  static User users[2] = {{.profile = 0}, {.profile = 1}};
  const size_t bytes = net_arena_bytes();
  char* arena = memset(aligned_alloc(NET_ALIGNMENT, bytes + GUARD), 0xff, bytes + GUARD);
  CHECK(net_create(weights, arena, bytes - 1, &users[1].instance) == NET_BAD_ARGUMENT);
  CHECK(net_create(weights, arena + 1, bytes, &users[1].instance) == NET_BAD_ARGUMENT);
  CHECK(net_create(weights, arena, bytes, &users[1].instance) == NET_OK);
  CHECK(net_create(weights, NULL, 0, &users[0].instance) == NET_OK);
  for (int u = 0; u < 2; ++u) {
    for (int i = 0; i < MOST; ++i) users[u].ids[i] = (i + u) % 10, users[u].floats[i] = (float)(i % 7) - (float)u;
    users[u].ids[1] = 10;
    CHECK(run(&users[u]) == NET_INDEX_OUT_OF_RANGE);
    users[u].ids[1] = 9;
    CHECK(run(&users[u]) == NET_OK);
  }
  CHECK((const char*)users[1].output >= arena && (const char*)users[1].output < arena + bytes);

  pthread_t other;
  CHECK(pthread_create(&other, NULL, runOften, &users[0]) == 0);
  runOften(&users[1]);
  pthread_join(other, NULL);
  for (int i = 0; i < GUARD; ++i) CHECK(arena[bytes + i] == (char)0xff);
  users[0].profile = 2;
  CHECK(run(&users[0]) == NET_BAD_ARGUMENT);
  for (int u = 0; u < 2; ++u) net_destroy(users[u].instance);
  net_unload(weights);
  return 0;
}
