@tool
extends SceneTree
## Writes the editor's help and the abstract classes to res://help.json, then waits to be ended.
##
## A thread has begun to cache the help by now. Setting up the editor's windows, which would come
## next, takes longer than that.


func _initialize() -> void:
	var version: Dictionary = Engine.get_version_info()
	var name: String = "editor_doc_cache-%d.%d.res" % [version["major"], version["minor"]]
	var path: String = EditorInterface.get_editor_paths().get_cache_dir().path_join(name)
	var cache: Resource = null
	while cache == null:
		OS.delay_msec(10)
		if FileAccess.file_exists(path):
			cache = load(path)
	var abstract_classes: Array[String] = []
	for engine_class: String in ClassDB.get_class_list():
		if not ClassDB.can_instantiate(engine_class):
			abstract_classes.append(engine_class)
	var help: Array = [cache.get_meta("classes"), abstract_classes]
	var file: FileAccess = FileAccess.open("res://help.part", FileAccess.WRITE)
	var is_stored: bool = file != null and file.store_string(JSON.stringify(help, "", false))
	file = null
	if not is_stored or DirAccess.rename_absolute("res://help.part", "res://help.json") != OK:
		OS.crash("The class reference cannot be written.")
	while true:
		OS.delay_msec(1000)
