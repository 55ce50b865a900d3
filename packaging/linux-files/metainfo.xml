<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>$app_id</id>
  <name>$name</name>
  <summary>$summary</summary>
  <!-- AppStream requires this. It covers only the text of this file. -->
  <metadata_license>CC0-1.0</metadata_license>
  <description>
    <p>
      MemSim shows whether a language model runs on a machine under Ollama, llama-server or vLLM, where it sits, how
      fast it is, and what to type. It works offline, before any download.
    </p>
  </description>
  <launchable type="desktop-id">memsim-qt.desktop</launchable>
  <provides>
    <binary>memsim</binary>
    <binary>memsim-qt</binary>
    <mediatype>$mime_type</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="$version" date="$date"/>
  </releases>
</component>
