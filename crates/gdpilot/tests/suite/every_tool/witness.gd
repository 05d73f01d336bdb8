extends RefCounted
## Judges expressions in an engine that knows only the disk. They may use these methods, and every
## singleton.

## A tile's data is freed with its set.
var _tiles: TileSet


## Whether each is true. One that cannot be evaluated is not.
func judge(facts: Array, may_fail: bool) -> Array:
	Engine.print_error_messages = not may_fail
	var names := Engine.get_singleton_list()
	var singletons := Array(names).map(Engine.get_singleton)
	var verdicts := []
	for fact in facts:
		var expression := Expression.new()
		var is_parsed := expression.parse(fact, names) == OK
		verdicts.append(is_parsed and is_same(expression.execute(singletons, self, false), true))
	return verdicts


func resource(path: String) -> Resource:
	return load("res://" + path)


func scene(path: String) -> Node:
	return load("res://" + path).instantiate()


func node(path: String) -> Node:
	return scene("main.tscn").get_node_or_null(path)


func tile(x: int, y: int, alternative := 0) -> TileData:
	_tiles = resource("set.tres")
	return _tiles.get_source(0).get_tile_data(Vector2i(x, y), alternative)


func setting(name: String):
	return ProjectSettings.get_setting(name)


func exists(path: String) -> bool:
	return FileAccess.file_exists(path) or DirAccess.dir_exists_absolute(path)


func text(path: String) -> String:
	return FileAccess.get_file_as_string(path)
