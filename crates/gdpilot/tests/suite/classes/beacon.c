// A GDExtension with a class for games and one for the editor. It declares the little of
// gdextension_interface.h that it needs, and its methods are only ever listed.
#include <stdint.h>
#include <stdlib.h>

typedef struct { int type; void *name, *class_name; uint32_t hint; void *hint_string; uint32_t usage; } Property;
typedef struct { uint8_t is_virtual, is_abstract, is_exposed, is_runtime; void *unused[12], *create, *destroy, *rest[5]; } Class;
typedef struct {
	void *name, *data, *call, *ptrcall; uint32_t flags; uint8_t returns; Property *result; int result_meta;
	uint32_t count; Property *arguments; int *argument_meta; uint32_t default_count; void *defaults;
} Method;
typedef struct { int level; void *data; void (*enter)(void *, int), (*leave)(void *, int); } Setup;
enum { INT = 2, FLOAT = 3, STATIC = 32, SCENE = 2, EDITOR = 3 };

static void *(*find)(const char *), *library;
#define CALL(function, ...) ((void (*)(__VA_ARGS__))find(function))

static void *name(const char *text) {
	void *made = malloc(sizeof(void *));
	CALL("string_name_new_with_latin1_chars", void *, const char *, uint8_t)(made, text, 0);
	return made;
}

static Property typed(int type, const char *text) {
	static void *empty_string;
	return (Property){ type, name(text), name(""), 0, &empty_string, 6 };
}

static void nothing(void *data, int level) {}

static void add_class(const char *text) {
	Class info = { .is_abstract = 1, .is_exposed = 1 };
	CALL("classdb_register_extension_class4", void *, void *, void *, Class *)(library, name(text), name("Node"), &info);
}

static void enter(void *data, int level) {
	if (level == EDITOR) add_class("BeaconPanel");
	if (level != SCENE) return;
	add_class("Beacon");
	void *beacon = name("Beacon");
	Property range = typed(FLOAT, "range"), times = typed(INT, "times");
	Method getter = { name("get_range"), 0, nothing, nothing, 1, 1, &range };
	Method flash = { name("flash"), 0, nothing, nothing, STATIC, 0, 0, 0, 1, &times, &(int){ 0 } };
	CALL("classdb_register_extension_class_method", void *, void *, Method *)(library, beacon, &getter);
	CALL("classdb_register_extension_class_method", void *, void *, Method *)(library, beacon, &flash);
	CALL("classdb_register_extension_class_property", void *, void *, Property *, void *, void *)(library, beacon, &range, name(""), name("get_range"));
	CALL("classdb_register_extension_class_signal", void *, void *, void *, Property *, int64_t)(library, beacon, name("flashed"), &times, 1);
	CALL("classdb_register_extension_class_integer_constant", void *, void *, void *, void *, int64_t, uint8_t)(library, beacon, name("Mode"), name("MODE_SLOW"), 7, 0);
}

uint8_t beacon_init(void *(*finder)(const char *), void *own, Setup *setup) {
	find = finder, library = own;
	*setup = (Setup){ SCENE, 0, enter, nothing };
	return 1;
}
