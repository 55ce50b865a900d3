<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="$mime_type">
    <comment>$name scenario</comment>
    <sub-class-of type="application/json"/>
    <icon name="$app_id"/>
    <glob pattern="*.$extension"/>
  </mime-type>
</mime-info>
